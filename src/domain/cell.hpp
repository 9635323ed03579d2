#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "domain/work.hpp"
#include "mesh/long_range.hpp"
#include "particles/particles.hpp"
#include "physics/gravity/gravity.hpp"
#include "physics/gravity/traversal.hpp"
#include "physics/hydro/work.hpp"
#include "space/regions.hpp"

namespace starling::engine {

using space::CellId;

/// Why the run cannot go on. One wild particle makes all its neighbours fail, so the fastest is the one
/// named.
struct Fault {
  std::string message;
  double speed;          ///< Of the particle, sound included.
  bool curable = false;  ///< By a lower dt_min: the particles are as they would be with one.
};

/// When something was made from a cell's particles.
struct Stamp {
  time::Tick tick = 0;
  double since_rebuild = 0;
};

/// The unit of tasks and messages. A copy of another rank's cell has no particles: only the parts
/// of the prediction, and the wake-up calls, that were sent.
struct Cell {
  /// How far a kernel may outgrow the largest predicted for its cell's active gas, without a second attempt.
  static constexpr float usual_headroom = 1.25F;

  space::Region region;
  Particles particles;               ///< The gas is in k-d order.
  std::vector<std::uint32_t> order;  ///< With gravity and both species: all particles in k-d order.
  std::vector<AccelerationAndPotential>
      held_mesh;  ///< With a mesh: its part of each particle's field, from its last solve.
  float headroom = usual_headroom;
  Stamp measured;                                    ///< Of its summary.
  std::array<std::uint32_t, time::no_bin> in_bin{};  ///< Its particles.
  Work work{};
  float near_leaves = 0;  ///< The mean for a target, when its direct sums were last shared out.

  // A prediction, which is made again when it is needed.
  sph::PredictedGas predicted;

  // What a step finds, until its end.
  sph::HydroWork hydro_work;
  std::vector<CellId> callers;  ///< The cells, of any rank, that hold wake-up calls for it.

  fmm::Frontier frontier;
  fmm::Targets targets;
  std::vector<AccelerationAndPotential> field;
  std::vector<AccelerationAndPotential> mesh_field;
  std::optional<Fault> fault;
  std::uint32_t kicked_gas = 0, kicked = 0;  ///< Particles. 0 until the cell's kick.

  void forget_prediction() {
    predicted = {};
    hydro_work = {};  // Its small remains would split the freed memory into useless gaps.
  }

  /// What goes with it to another rank, between steps.
  void list_fields(auto& archive) {
    archive(region, particles.gas, particles.collisionless, order, held_mesh, measured, in_bin, work);
  }
};

}  // namespace starling::engine
