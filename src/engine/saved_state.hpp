#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "engine/rank.hpp"
#include "io/checkpoint_file.hpp"
#include "space/regions.hpp"

// What a run carries from one step to the next. Whatever decides arithmetic must be here, or follow from
// it: summaries and multipoles are made again, as of the moments at which they were first made.
namespace starling::engine {

struct SavedCell {
  CellId id = 0;
  std::uint32_t gas = 0, dark = 0;
  std::uint64_t work = 0;
  Stamp measured{}, expanded{};
  bool kicked = false;  ///< By the last step.
};

/// All but the particles. Every rank has the same.
struct SavedState {
  std::int64_t steps = 0;  ///< Taken so far, step 0 included.
  Stamp present;
  double time = 0;
  Bin longest = 0;
  float h_limit = std::numeric_limits<float>::infinity();
  double lost_updates = 0;
  std::uint64_t updates_since_refresh = 0;

  space::Box root;
  std::vector<std::uint8_t> regions;  ///< Each before its halves: 0 if empty, 1 for a cell, 2 if split.
  std::vector<SavedCell> cells;

  /// Collective: sets `cells`, but for their `kicked`.
  void gather_cells(const Rank& rank);

  void set_regions(const space::Regions& all);
  [[nodiscard]] space::Regions make_regions() const;

  /// Both are collective.
  void write(io::CheckpointWriter& file) const;
  static SavedState read(io::CheckpointReader& file, const comm::World& world);
};

/// Collective.
void write_particles(const Rank& rank, const SavedState& saved, io::CheckpointWriter& file);

/// Collective: fills this rank's cells.
void read_particles(const Rank& rank, const SavedState& saved, io::CheckpointReader& file);

/// Calls `work(cells)` for the cells of all ranks that share a `stamp`, earliest first, with the rank set
/// back to that moment. It suits particles that have not changed since.
void revisit(Rank& rank, const SavedState& saved, Stamp SavedCell::* stamp,
             const std::function<void(std::span<const CellId>)>& work);

}  // namespace starling::engine
