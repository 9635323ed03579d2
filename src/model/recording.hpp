#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "engine/workload.hpp"

namespace starling::model {

/// The steps of a run, each with the work of all its ranks.
struct Recording {
  /// Steps that share their cells.
  struct Epoch {
    std::vector<engine::Workload::Place> cells;  ///< By number.
    std::vector<engine::Workload> steps;

    /// By cell. A part that no step has read has no size.
    std::vector<std::array<std::uint32_t, static_cast<std::size_t>(engine::Field::count)>> part_bytes;
  };

  /// None is empty. Step 0 is left out, since a run takes it only once.
  std::vector<Epoch> epochs;
};

/// Reads what --record has written, up to the last step that all ranks have. Throws an InputError if there is
/// none.
Recording read_recording(const std::filesystem::path& folder);

}  // namespace starling::model
