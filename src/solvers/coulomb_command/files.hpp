#pragma once

#include <filesystem>
#include <vector>

namespace starling::coulomb {

struct Input {
  std::vector<double> positions, charges;
};

struct Output {
  std::vector<double> potential, field, force;
  double energy = 0;
};

Input read_input(const std::filesystem::path& path);

/// The file gets its name only once it is whole.
void write_output(const std::filesystem::path& path, const Output& output);

}  // namespace starling::coulomb
