#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "model/workload.hpp"

namespace starling::model {

/// The steps of a run, each with the work of all its ranks.
struct Recording {
  /// Steps that share their cells.
  struct Epoch {
    std::vector<Workload::Place> cells;  ///< By number.
    std::vector<Workload> steps;
  };

  /// None is empty. Step 0 is left out, since a run takes it only once.
  std::vector<Epoch> epochs;
};

/// Reads what --record has written, up to the last step that all ranks have. Throws an InputError if there is
/// none. Several `folders` hold repeats of one run, and each task keeps its least time.
Recording read_recording(std::span<const std::filesystem::path> folders);

}  // namespace starling::model
