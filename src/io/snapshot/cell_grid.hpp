#pragma once

#include <cstdint>
#include <vector>

#include "base/physics.hpp"
#include "comm/world.hpp"
#include "io/output.hpp"
#include "tasks/scheduler.hpp"

namespace starling::io {

/// The cells by which a snapshot is ordered: a regular grid with z running fastest, in which the parts of a
/// split cell follow each other. They are not the tree's.
class CellGrid {
 public:
  /// Near-cubic cells with some thousands of particles each on average, and one along an unused axis.
  CellGrid(const SimulationBox& simulation_box, std::uint64_t particles);

  /// Halves cells until each has some hundreds of the view's particles, or more in a very large run. The
  /// result does not depend on which rank has which. Collective, and to be called once.
  void split_crowded(const SnapshotView& view, const comm::World& world, tasks::Scheduler& scheduler);

  /// Of the regular grid.
  [[nodiscard]] const Vec3<int>& sides() const { return sides_; }

  /// The least that any cell has along each axis.
  [[nodiscard]] const Vec3d& narrowest() const { return narrowest_; }
  [[nodiscard]] const std::vector<Vec3d>& centres() const { return centres_; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(centres_.size()); }

  /// A position outside the box belongs to the nearest cell.
  [[nodiscard]] std::uint32_t cell_of(const Vec3d& position) const;

 private:
  struct Region {
    Vec3d centre, width;
    int axis = -1;           ///< Across which it is halved, if it is.
    std::uint32_t next = 0;  ///< Its lower half, which the upper one follows; or else its number as a cell.
  };

  [[nodiscard]] std::uint32_t root_of(const Vec3d& position) const;
  [[nodiscard]] std::uint32_t half_of(std::uint32_t region, const Vec3d& position) const;
  void halve(std::uint32_t region);
  void number_cells();
  void number_cells_in(Region& region);

  SimulationBox simulation_box_;
  std::uint64_t particles_;
  Vec3<int> sides_;
  Vec3d narrowest_;
  std::vector<Region> regions_;  ///< The regular grid's come first.
  std::vector<Vec3d> centres_;
};

}  // namespace starling::io
