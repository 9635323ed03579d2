#pragma once

#include <span>
#include <string>

#include "io/run_info.hpp"
#include "step/simulation.hpp"

namespace starling::app {

/// New values of one field, for all particles of a type.
class FieldEdit {
 public:
  /// `ids` rise, and `values` are as a snapshot in `units` has them at this scale factor. Throws an
  /// InputError if the field cannot be set, or a value is one that no particle can have.
  FieldEdit(std::size_t type, const std::string& name, std::span<const std::uint64_t> ids,
            std::span<const double> values, const io::RunInfo& run, const Units& units,
            const WorkingUnits& working, double scale_factor);

  void apply(engine::Start& start) const;

 private:
  enum class Target : std::uint8_t { position, velocity, mass, energy, added };

  void choose_target(const std::string& name);
  void check_values(const std::string& name) const;
  template <class Record>
  void set(Table<Record>& table, std::size_t i) const;

  std::size_t type_;
  std::span<const std::uint64_t> ids_;
  std::span<const double> values_;
  const io::RunInfo& run_;
  WorkingUnits working_;
  Target target_ = Target::added;
  const Schema::Entry* added_ = nullptr;
  Dimension dimension_{};
  std::size_t width_ = 1;
  double factor_ = 1;  ///< To the stored values.
};

}  // namespace starling::app
