#include "physics/potentials/centred.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace starling::potentials {
namespace {

struct Place {
  Vec3d offset;
  double radius = 0;  ///< Softened, and never zero: the force vanishes at the very centre.
};

Place locate(const Centre& centre, const Vec3d& position) {
  const Vec3d offset = position - centre.position;
  return {offset, std::max(std::sqrt(dot(offset, offset) + centre.softening * centre.softening), 1e-50)};
}

Field field_of(const Shell& shell, const Place& place) {
  return {place.offset * (-shell.gm / (place.radius * place.radius * place.radius)), shell.potential};
}

}  // namespace

template <class Profile>
Field PowerLaw<Profile>::at(const Vec3d& position, double /*time*/) const {
  const Place place = locate(centre_, position);
  return field_of(profile_.at(place.radius), place);
}

template <class Profile>
double PowerLaw<Profile>::longest_step(const Vec3d& position, const Vec3d& velocity, double /*time*/) const {
  // |g| / |dg/dt|, less their common factor GM / s^3. With s for r in |g|, the step stays finite in the core.
  const auto [offset, radius] = locate(centre_, position);
  const double change =
      norm(velocity + offset * ((Profile::mass_slope - 3) * dot(offset, velocity) / (radius * radius)));
  return change > 0 ? step_share_ * radius / change : std::numeric_limits<double>::infinity();
}

template class PowerLaw<PointMass>;
template class PowerLaw<Isothermal>;

Shell Galaxy::spheres_at(double radius) const {
  Shell sum;
  for (const Sphere& sphere : spheres_) {
    const Shell shell = std::visit([&](const auto& profile) { return profile.at(radius); }, sphere);
    sum.gm += shell.gm;
    sum.potential += shell.potential;
  }
  return sum;
}

Field Galaxy::at(const Vec3d& position, double /*time*/) const {
  const Place place = locate(centre_, position);
  const Field round = field_of(spheres_at(place.radius), place);
  const Field flat = disc_ ? disc_->at(place.offset) : Field{};
  return {round.acceleration + flat.acceleration, round.potential + flat.potential};
}

double Galaxy::longest_step(const Vec3d& position, const Vec3d& /*velocity*/, double /*time*/) const {
  const auto [offset, radius] = locate(centre_, position);
  double speed_squared = spheres_at(radius).gm / radius;
  if (disc_) speed_squared -= dot(offset, disc_->at(offset).acceleration);
  return step_share_ * 2 * std::numbers::pi * radius / std::sqrt(speed_squared);
}

}  // namespace starling::potentials
