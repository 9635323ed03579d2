#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "physics/potentials/potential.hpp"
#include "physics/potentials/profiles.hpp"

// Static fields about a centre. They have no periodic images.
namespace starling::potentials {

/// A spherical profile is taken at the radius s, where s^2 = r^2 + softening^2.
struct Centre {
  Vec3d position;
  double softening = 0;
};

/// A PointMass or an Isothermal sphere. A step is a share of the time in which the acceleration changes.
template <class Profile>
class PowerLaw final : public Potential {
 public:
  PowerLaw(const Centre& centre, const Profile& profile, double step_share)
      : centre_(centre), profile_(profile), step_share_(step_share) {}

  [[nodiscard]] Field at(const Vec3d& position, double time) const override;
  [[nodiscard]] double longest_step(const Vec3d& position, const Vec3d& velocity, double time) const override;

 private:
  Centre centre_;
  Profile profile_;
  double step_share_;
};

/// A sum of spheres, and perhaps a disc. A step is a share of the period of a circular orbit.
class Galaxy final : public Potential {
 public:
  Galaxy(const Centre& centre, std::vector<Sphere> spheres, const std::optional<Disc>& disc,
         double step_share)
      : centre_(centre), spheres_(std::move(spheres)), disc_(disc), step_share_(step_share) {}

  [[nodiscard]] Field at(const Vec3d& position, double time) const override;
  [[nodiscard]] double longest_step(const Vec3d& position, const Vec3d& velocity, double time) const override;

 private:
  [[nodiscard]] Shell spheres_at(double radius) const;

  Centre centre_;
  std::vector<Sphere> spheres_;
  std::optional<Disc> disc_;
  double step_share_;
};

}  // namespace starling::potentials
