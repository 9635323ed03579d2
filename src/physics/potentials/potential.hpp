#pragma once

#include "base/vec3.hpp"

namespace starling::potentials {

struct Field {
  Vec3d acceleration;
  double potential = 0;
};

/// A given gravitational field, in internal units. Positions are those of the box.
class Potential {
 public:
  virtual ~Potential() = default;

  [[nodiscard]] virtual Field at(const Vec3d& position, double time) const = 0;

  /// Infinite if the field sets no limit.
  [[nodiscard]] virtual double longest_step(const Vec3d& position, const Vec3d& velocity,
                                            double time) const = 0;
};

}  // namespace starling::potentials
