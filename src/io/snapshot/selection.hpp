#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "io/output_times.hpp"
#include "io/species.hpp"
#include "params/parameters.hpp"
#include "particles/schema.hpp"

namespace starling::io {

/// One kind of snapshot: where it goes, and which particles and fields it holds.
struct Selection {
  std::string name{default_selection};
  std::string basename, folder = ".";
  ByType<double> fractions{1, 1, 1, 1, 1, 1, 1};  ///< The share of the particles that is written.
  std::set<std::string> omitted;                  ///< As in Masses_Gas.

  [[nodiscard]] bool has(std::size_t type, std::string_view field) const;
  [[nodiscard]] std::filesystem::path path(const std::string& label) const;
};

/// The selections that `times` will ask for, by the names that it gives them.
std::map<std::string, Selection> read_selections(Parameters& parameters, const Schema& schema,
                                                 const OutputTimes& times, Warnings& warnings);

/// A select-output file that lists every field.
std::string selection_template();

}  // namespace starling::io
