#pragma once

#include <string_view>

#include "io/units.hpp"
#include "power/spectrum.hpp"

// Spectra in SWIFT's files, under power_spectra/ in the working directory. One rank writes them.
namespace starling::power {

/// Throws an InputError if they cannot be made.
void make_folders();

/// One file for each folding, and one that combines them. `label` tells the outputs of a run apart.
void write_files(const Spectrum& spectrum, const Settings& settings, const io::Units& units, double redshift,
                 std::string_view label);

}  // namespace starling::power
