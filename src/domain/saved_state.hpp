#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "io/files/checkpoint.hpp"
#include "module/step_context.hpp"

// What a run carries from one step to the next. Whatever decides arithmetic must be here, or follow from
// it: summaries and multipoles are made again, for the moments for which they were first made.
namespace starling::engine {

/// All but the cells. Every rank has the same.
struct SavedState {
  WorkingUnits units;
  double widest_softening = 0;
  float most_correction = HydroSettings::no_bound;
  std::int64_t steps = 0;  ///< Taken so far, step 0 included.
  Stamp present;
  double time = 0;
  Bin longest = 0;
  float h_limit = std::numeric_limits<float>::infinity();
  double lost_updates = 0;
  time::Tick refreshed = 0, horizon = 0;
  space::Box root;
  std::uint64_t next_id =
      0;  ///< No particle has had this ID or a higher one. Only a run that edits keeps it up.

  /// Both are collective.
  void write(io::CheckpointWriter& file) const;
  static SavedState read(io::CheckpointReader& file, const comm::World& world);
};

/// Collective.
void write_cells(const Runtime& runtime, const Domain& domain, const StepContext& now,
                 io::CheckpointWriter& file);

/// Collective: an equal share of the cells, with their particles.
std::vector<std::unique_ptr<Cell>> read_cells(const Runtime& runtime, const StepContext& now,
                                              io::CheckpointReader& file);

}  // namespace starling::engine
