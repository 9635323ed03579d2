#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "analysis/power/spectrum.hpp"
#include "params/units.hpp"

// Spectra in SWIFT's files. One rank writes them.
namespace starling::power {

inline constexpr std::string_view run_folder = "power_spectra";

/// The files that are there of the spectra from this number on.
std::vector<std::filesystem::path> files_from(std::int64_t number);

/// Throws an InputError if they cannot be made.
void make_folders(const std::filesystem::path& folder = run_folder);

/// One file for each folding, and one that combines them. `label` tells the outputs of a run apart.
void write_files(const Spectrum& spectrum, const Settings& settings, const Units& units, double redshift,
                 std::string_view label, const std::filesystem::path& folder = run_folder);

}  // namespace starling::power
