#pragma once

#include <limits>

#include "physics/potentials/potential.hpp"

// Fields that vary along one direction. One with a growth time rises linearly from zero at time 0.
namespace starling::potentials {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The same acceleration everywhere. The potential is zero at the origin.
class Uniform final : public Potential {
 public:
  explicit Uniform(const Vec3d& acceleration) : acceleration_(acceleration) {}

  [[nodiscard]] Field at(const Vec3d& position, double time) const override;
  [[nodiscard]] double longest_step(const Vec3d& position, const Vec3d& velocity, double time) const override;

 private:
  Vec3d acceleration_;
};

/// g_x = amplitude sin(2 pi x).
class SineWave final : public Potential {
 public:
  SineWave(double amplitude, double growth_time, double step)
      : amplitude_(amplitude), growth_time_(growth_time), step_(step) {}

  [[nodiscard]] Field at(const Vec3d& position, double time) const override;
  [[nodiscard]] double longest_step(const Vec3d& position, const Vec3d& velocity, double time) const override;

 private:
  double amplitude_, growth_time_, step_;
};

/// An isothermal sheet across the x axis. The potential is zero in its mid-plane.
class DiscPatch final : public Potential {
 public:
  struct Shape {
    double g_surface_density = 0;  ///< Times Newton's constant.
    double height = 0;
    double middle = 0;
    /// Between these distances from the mid-plane, a cosine brings the force to zero. Both or neither is
    /// finite.
    double taper_begin = unlimited, taper_end = unlimited;
  };

  /// `growth` is in dynamical times.
  DiscPatch(const Shape& shape, double growth, double step_share);

  [[nodiscard]] Field at(const Vec3d& position, double time) const override;
  [[nodiscard]] double longest_step(const Vec3d& position, const Vec3d& velocity, double time) const override;

 private:
  [[nodiscard]] double taper(double distance) const;
  /// The integral of tanh(x / height) taper(x), from the mid-plane.
  [[nodiscard]] double climb(double distance) const;

  Shape shape_;
  double far_pull_, dynamical_time_, growth_time_, step_share_;
};

}  // namespace starling::potentials
