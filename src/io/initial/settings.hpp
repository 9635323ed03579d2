#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/files/hdf5.hpp"
#include "io/run_info.hpp"
#include "io/species.hpp"
#include "params/parameters.hpp"

namespace starling::io {

/// The section InitialConditions, and what the flags say about reading it. Lengths are in internal units.
struct InitialSettings {
  static constexpr int left_out = -1;

  /// What stands for the name of a file that is in `memory`.
  static constexpr const char* in_memory = "(particles)";

  std::filesystem::path file;
  std::shared_ptr<const hdf5::Node> memory;   ///< If so, the only file.
  ByType<int> type_map{0, 1, 2, 3, 4, 5, 6};  ///< The run's type for each of the file's.
  bool periodic = false;
  bool remap_ids = false;
  bool generate_gas = false;
  int replicate = 1;
  Vec3d shift;
  std::optional<int> dimension;
  std::vector<double> box;                        ///< Up to three sides, if given. 0 is no box.
  std::optional<bool> cleans_h, cleans_velocity;  ///< Empty if the key is not given.
  bool ignores_labels = false, overrides_cosmology = false, accepts_partial = false;
  bool has_cosmology_section = false;
  std::string metadata_group;    ///< Copied into snapshots if the file has it.
  std::optional<double> energy;  ///< Per mass, for all gas, in place of the file's.

  ByType<bool> wanted{};  ///< By the run's types.
  bool self_gravity = false;
  std::set<std::string> waived;  ///< The physics to run without, in lower case.

  /// Sets all but `memory` and the last three. `run` must have its time, cosmology and hydro settings.
  static InitialSettings read(Parameters& parameters, const RunInfo& run, std::optional<double> energy);

  /// The file, or one of its pieces.
  [[nodiscard]] hdf5::Node open(const std::filesystem::path& path) const;

  /// Whether the run takes this type of the file.
  [[nodiscard]] bool reads(std::size_t type) const {
    return type_map.at(type) != left_out && wanted.at(type_map.at(type));
  }
  [[nodiscard]] bool reads_gas() const { return type_map[gas_type] == gas_type && wanted[gas_type]; }
};

}  // namespace starling::io
