#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/run_info.hpp"
#include "io/species.hpp"
#include "params/parameters.hpp"

namespace starling::io {

/// The section InitialConditions, and what the flags say about reading it. Lengths are in internal units.
struct InitialSettings {
  std::filesystem::path file;
  ByType<bool> wanted{};
  bool periodic = false;
  bool remap_ids = false;
  bool generate_gas = false;
  int replicate = 1;
  Vec3d shift;
  double little_h = 1;           ///< Lengths, masses and times in the file are divided by it.
  double velocity_factor = 1;    ///< Makes the file's velocities peculiar.
  std::string metadata_group;    ///< Copied into snapshots if the file has it.
  std::optional<double> energy;  ///< Per mass, for all gas, in place of the file's.

  /// Sets all but `wanted`. `run` must have its time, cosmology and hydro settings.
  static InitialSettings read(Parameters& parameters, const RunInfo& run, std::optional<double> energy,
                              Warnings& warnings);
};

}  // namespace starling::io
