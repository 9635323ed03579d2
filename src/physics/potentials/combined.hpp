#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "base/physics.hpp"
#include "physics/potentials/centred.hpp"

namespace starling::potentials {

class Sum final : public Potential {
 public:
  explicit Sum(std::vector<std::shared_ptr<const Potential>> parts) : parts_(std::move(parts)) {}

  [[nodiscard]] Field at(const Vec3d& position, double time) const override;
  [[nodiscard]] double longest_step(const Vec3d& position, const Vec3d& velocity, double time) const override;

 private:
  std::vector<std::shared_ptr<const Potential>> parts_;
};

/// The path of a test particle. It does not depend on the times that it is asked to cover.
class Orbit {
 public:
  struct State {
    double time;
    Vec3d position, velocity;
  };

  /// Through this place at time 0, in `field`. Throws an InputError if it is too tight to follow.
  Orbit(const Vec3d& position, const Vec3d& velocity, const Potential& field, const DateRange& times);

  [[nodiscard]] State at(double time) const;

 private:
  std::vector<State> states_;  ///< At rising times.
};

/// A field about a centre, which follows an orbit.
class Moving final : public Potential {
 public:
  Moving(std::shared_ptr<const Potential> at_rest, const Centre& centre, Orbit orbit)
      : at_rest_(std::move(at_rest)), centre_(centre), orbit_(std::move(orbit)) {}

  [[nodiscard]] Field at(const Vec3d& position, double time) const override;
  [[nodiscard]] double longest_step(const Vec3d& position, const Vec3d& velocity, double time) const override;

 private:
  std::shared_ptr<const Potential> at_rest_;
  Centre centre_;
  Orbit orbit_;
};

}  // namespace starling::potentials
