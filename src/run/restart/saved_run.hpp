#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/files/checkpoint.hpp"
#include "io/species.hpp"
#include "params/parameters.hpp"
#include "run/options.hpp"
#include "run/outputs/conservation.hpp"

namespace starling::app {

/// What a run keeps of its initial conditions, so that a restart does not need them.
struct Origin {
  Vec3d box;
  std::int32_t dimension = 3;
  io::TypeCounts counts{};
  std::string metadata;  ///< An HDF5 file with the group that is copied into snapshots.
};

/// The numbers of the next outputs.
struct Progress {
  std::int64_t snapshots = 0, spectra = 0;
};

/// What a checkpoint holds beside the state of the engine.
struct SavedRun {
  std::int64_t step = 0;
  bool collapsed = false;      ///< That step fell below dt_min.
  bool awaits_restart = true;  ///< The run had neither come to its end nor been interrupted.
  DateRange timeline;
  std::optional<Conserved> at_start;  ///< A run with cosmology has none, nor has one saved in version 2.
  std::string flags;
  ParameterList used, unused;
  Origin origin;
  Progress progress;
  std::uint64_t source_terms = 0;  ///< How many the run had.
  std::optional<double> date{};    ///< To which a steered run had been advanced.

  void write(io::CheckpointWriter& file) const;
  static SavedRun read(io::CheckpointReader& file);

  /// Throws an InputError unless these flags ask for the same physics.
  void check_flags(const Options& options) const;

  /// Adds a fault for each edited key that cannot take effect in mid-run, and returns a line for each other.
  [[nodiscard]] std::vector<std::string> check_edits(Parameters& parameters, Faults& faults) const;
};

/// The flags that hold for a whole run.
std::string physics_flags(const Options& options);

}  // namespace starling::app
