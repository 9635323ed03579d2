#pragma once

#include <algorithm>

#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "module/step_context.hpp"
#include "space/periodic.hpp"

namespace starling::engine {

/// The active gas of one node of the tree, to be tested against the gas of others.
class Reach {
 public:
  Reach(const StepContext& now, const Summary& node)
      : now_(now), box_(node.due.box), support_(node.due.support) {}

  /// Calls `visit(shift)` for each image of `other` in which a pair could interact. Returns whether there is
  /// one.
  bool for_each_image(const Summary& other, const auto& visit) const {
    if (other.gas_count == 0) return false;
    const space::Box box = other.box.at(now_.since_rebuild);
    const double reach = std::max(support_, double{other.support});
    bool is_near = false;
    space::for_each_image(now_.physics.simulation_box, box, box_.widened(reach), [&](const Vec3d& shift) {
      const space::Box targets = box_.shifted(Vec3d{} - shift);
      const double squared = squared_distance(box, targets);
      if (squared >= reach * reach) return;
      if (squared >= support_ * support_ && !is_reached(targets, other)) return;
      is_near = true;
      visit(shift);
    });
    return is_near;
  }

  [[nodiscard]] bool meets(const Summary& other) const {
    return for_each_image(other, [](const Vec3d&) {});
  }

 private:
  /// The kernels of inactive gas are as predicted. Only the others may grow.
  [[nodiscard]] bool is_reached(const space::Box& targets, const Summary& by) const {
    const space::MovingBox kernels{by.kernels, by.box.velocity};
    if (squared_distance(kernels.at(now_.since_rebuild), targets) == 0) return true;
    return by.lowest_gas <= now_.before.active &&
           squared_distance(by.due.box, targets) < double{by.due.support} * by.due.support;
  }

  const StepContext& now_;
  space::Box box_;
  double support_;
};

}  // namespace starling::engine
