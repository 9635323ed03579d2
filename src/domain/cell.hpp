#pragma once

#include <array>
#include <vector>

#include "domain/cell_cost.hpp"
#include "module/step_context.hpp"
#include "particles/particles.hpp"
#include "space/regions.hpp"

namespace starling::engine {

using space::CellId;

/// The unit of tasks and messages: a leaf of the tree, with what it keeps from step to step.
struct Cell {
  /// How far a kernel may outgrow the largest predicted for its cell's active gas, without a second attempt.
  static constexpr float usual_headroom = 1.25F;

  space::Region region;
  Particles particles;               ///< Each species is in k-d order.
  std::vector<std::uint32_t> order;  ///< With gravity and several species: all particles in k-d order.
  std::vector<AccelerationAndPotential>
      held_mesh;  ///< With a mesh: its part of each particle's field, from its last solve.
  float headroom = usual_headroom;
  Stamp measured;                                    ///< Of its summary.
  std::array<std::uint32_t, time::no_bin> in_bin{};  ///< Its particles.
  Work work{};
  float near_leaves = 0;  ///< The mean for a target, when its direct sums were last shared out.

  /// What goes with it to another rank.
  void list_fields(auto& archive) {
    archive(region, order, held_mesh, measured, in_bin, work);
    for_each_species([&](auto& table) { table.list_fields(archive); }, particles);
  }
};

}  // namespace starling::engine
