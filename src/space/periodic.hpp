#pragma once

#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/physics.hpp"
#include "space/box.hpp"

namespace starling::space {

/// Calls `visit(shift)` for each periodic image of `source` that overlaps `target`, in a fixed order.
/// A box may be thinner than a kernel, so there can be several along one axis.
template <class Visit>
void for_each_image(const SimulationBox& simulation_box, const Box& source, const Box& target,
                    const Visit& visit) {
  if (!simulation_box.periodic) return visit(Vec3d{});
  constexpr double most_images = 1e6;
  double images = 1;
  Vec3<int> from, to;
  for (int axis = 0; axis < simulation_box.dimension; ++axis) {
    const double least = target.low[axis] - source.high[axis], most = target.high[axis] - source.low[axis];
    if (least > -simulation_box.size[axis] && most < simulation_box.size[axis]) {
      // The usual case needs no division.
      if (least > 0 || most < 0) return;
    } else {
      images *= 1 + (most - least) / simulation_box.size[axis];
      if (!(images <= most_images))
        throw RunError("The run has diverged: the kernels of one cell span over {:g} periodic images.",
                       most_images);
      from[axis] = static_cast<int>(std::ceil(least / simulation_box.size[axis]));
      to[axis] = static_cast<int>(std::floor(most / simulation_box.size[axis]));
    }
  }
  for (int i = from.x; i <= to.x; ++i) {
    for (int j = from.y; j <= to.y; ++j) {
      for (int k = from.z; k <= to.z; ++k)
        visit(Vec3d{i * simulation_box.size.x, j * simulation_box.size.y, k * simulation_box.size.z});
    }
  }
}

/// Or its area, or its length.
inline double volume_of(const SimulationBox& simulation_box) {
  double volume = 1;
  for (int axis = 0; axis < simulation_box.dimension; ++axis) volume *= simulation_box.size[axis];
  return volume;
}

/// The shift that brings a point into the periodic box, up to rounding.
inline Vec3d shift_into_box(const SimulationBox& simulation_box, const Vec3d& point) {
  Vec3d shift;
  for (int axis = 0; axis < simulation_box.dimension; ++axis) {
    shift[axis] = -std::floor(point[axis] / simulation_box.size[axis]) * simulation_box.size[axis];
  }
  return shift;
}

/// Into [0, size) if the simulation box is periodic.
inline Vec3d wrap(const SimulationBox& simulation_box, Vec3d position) {
  for (int axis = 0; simulation_box.periodic && axis < 3; ++axis) {
    double& x = position[axis];
    const double side = simulation_box.size[axis];
    if (x >= 0 && x < side) continue;
    x = std::fmod(x, side);
    if (x < 0) x += side;
    if (x >= side) x = 0;  // A tiny negative number plus the side rounds to the side.
  }
  return position;
}

/// The simulation box, with no thickness to speak of along the axes that it lacks.
inline Box box_of(const SimulationBox& simulation_box) {
  Box box{{}, simulation_box.size};
  for (int axis = simulation_box.dimension; axis < 3; ++axis)
    box.high[axis] = std::numeric_limits<double>::min();
  return box;
}

}  // namespace starling::space
