#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "io/snapshot/cell_index.hpp"
#include "io/snapshot/fields.hpp"
#include "io/snapshot/header.hpp"

namespace starling::io {

/// One of the files of a distributed snapshot.
struct Piece {
  int number = 0, count = 1;

  /// NAME.number.hdf5, for the snapshot NAME.hdf5.
  [[nodiscard]] std::string name_in(const std::filesystem::path& snapshot) const;
};

/// What remains to be said about a snapshot once its particles are written. It is the same on all ranks.
struct SnapshotContents {
  struct Dataset {
    Field field;
    hdf5::Element element;
  };
  struct Species {
    std::size_t type;
    CellIndex index;
    std::vector<Dataset> datasets;
  };

  Census census;
  CellGrid grid;
  std::vector<Species> species;

  /// A link to the root of each piece, through which the virtual files reach it. HDF5 looks for a missing
  /// piece in the working directory, where another run's may lie, so the name is this snapshot's alone.
  std::string mark{};

  /// Adds the header, the index and all attributes to a file that has the datasets of one piece, or of all.
  void describe(hdf5::Node& file, const RunInfo& run, const Units& units,
                std::optional<Piece> piece = {}) const;

  /// Adds to an empty file the virtual datasets that join the pieces of `snapshot`. From that file, they are
  /// in `folder`.
  void join(hdf5::Node& file, const std::filesystem::path& snapshot, const std::filesystem::path& folder,
            int pieces) const;
};

}  // namespace starling::io
