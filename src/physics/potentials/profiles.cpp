#include "physics/potentials/profiles.hpp"

#include <cmath>
#include <numbers>

namespace starling::potentials {
namespace {

/// The library's log1p takes several times as long as its log.
double log_one_plus(double x) { return x < 0.1 ? std::log1p(x) : std::log(1 + x); }

/// The mass within x scale radii, over 4 pi rho_0 scale^3.
double nfw_mass(double x, double logarithm) {
  if (x < 1e-4) return x * x * (0.5 - x * (2.0 / 3 - 0.75 * x));  // The two terms below cancel.
  return logarithm - x / (1 + x);
}

double nfw_mass(double x) { return nfw_mass(x, log_one_plus(x)); }

}  // namespace

Shell PointMass::at(double radius) const { return {gm, -gm / radius}; }

Shell Isothermal::at(double radius) const {
  return {speed * speed * radius, speed * speed * std::log(radius)};
}

Halo200 Halo200::of_mass(double gm, double hubble, double concentration) {
  return {gm, std::cbrt(gm / (100 * hubble * hubble)), concentration};
}

Nfw Nfw::of(const Halo200& halo, double share) {
  return {share * halo.gm / nfw_mass(halo.concentration), halo.radius / halo.concentration};
}

Shell Nfw::at(double radius) const {
  const double x = radius / scale, logarithm = log_one_plus(x);
  return {gm_scale * nfw_mass(x, logarithm), -gm_scale * logarithm / radius};
}

Hernquist Hernquist::enclosing(const Halo200& halo) {
  const double ratio = totalling(halo).scale / halo.radius;
  return {halo.gm / ((1 - ratio) * (1 - ratio)), halo.radius * ratio / (1 - ratio)};
}

Hernquist Hernquist::totalling(const Halo200& halo) {
  return {halo.gm, halo.radius / halo.concentration * std::sqrt(2 * nfw_mass(halo.concentration))};
}

Shell Hernquist::at(double radius) const {
  const double inverse = 1 / (radius + scale);
  return {gm * (radius * inverse) * (radius * inverse), -gm * inverse};
}

CutPowerLaw::CutPowerLaw(double g_density, double slope, double cut)
    : gm_scale_(2 * std::numbers::pi * g_density * cut * cut * cut),
      cut_(cut),
      inner_((3 - slope) / 2),
      outer_((2 - slope) / 2) {}

Shell CutPowerLaw::at(double radius) const {
  const double ratio = radius / cut_, x = ratio * ratio;
  if (!std::isless(x, IncompleteGamma::end)) return PointMass{gm_scale_ * inner_.complete()}.at(radius);
  const double power = std::pow(x, outer_.order());  // The inner order is a half more.
  const double gm = gm_scale_ * power * ratio * inner_.scaled(x);
  return {gm, -gm / radius - gm_scale_ / cut_ * (outer_.complete() - power * outer_.scaled(x))};
}

Field Disc::at(const Vec3d& offset) const {
  const double lift = std::sqrt(offset.z * offset.z + height * height);
  const double inverse = 1 / norm(Vec3d{offset.x, offset.y, length + lift});
  const Vec3d pull{offset.x, offset.y, offset.z * (length + lift) / lift};
  return {pull * (-gm * inverse * inverse * inverse), -gm * inverse};
}

}  // namespace starling::potentials
