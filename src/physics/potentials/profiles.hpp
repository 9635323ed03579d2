#pragma once

#include <variant>

#include "physics/potentials/incomplete_gamma.hpp"
#include "physics/potentials/potential.hpp"

// Mass distributions about the origin. A `gm` is a mass times Newton's constant.
namespace starling::potentials {

/// A spherical distribution, at one radius.
struct Shell {
  double gm = 0;  ///< Of all that lies within.
  double potential = 0;
};

struct PointMass {
  double gm = 0;

  static constexpr double mass_slope = 0;  ///< d ln M / d ln r.
  [[nodiscard]] Shell at(double radius) const;
};

/// The same circular speed at all radii. The potential is zero at radius 1.
struct Isothermal {
  double speed = 0;

  static constexpr double mass_slope = 1;
  [[nodiscard]] Shell at(double radius) const;
};

/// A halo by the radius within which its mean density is 200 times the critical one.
struct Halo200 {
  double gm = 0, radius = 0;
  double concentration = 0;

  static Halo200 of_mass(double gm, double hubble, double concentration);
};

/// Navarro, Frenk & White (1997).
struct Nfw {
  double gm_scale = 0;  ///< 4 pi G rho_0 scale^3.
  double scale = 0;

  /// With `share` of the halo's mass.
  static Nfw of(const Halo200& halo, double share = 1);
  [[nodiscard]] Shell at(double radius) const;
};

/// Hernquist (1990).
struct Hernquist {
  double gm = 0, scale = 0;

  // Both have the central density of the halo's NFW profile.
  /// The halo's mass lies within the halo's radius.
  static Hernquist enclosing(const Halo200& halo);
  /// The halo's mass is the total mass (Springel, Di Matteo & Hernquist 2005).
  static Hernquist totalling(const Halo200& halo);

  [[nodiscard]] Shell at(double radius) const;
};

/// The density rho_c (r / cut)^-slope exp(-(r / cut)^2). The slope is below 3, and not 2.
class CutPowerLaw {
 public:
  /// `g_density` is G rho_c.
  CutPowerLaw(double g_density, double slope, double cut);
  [[nodiscard]] Shell at(double radius) const;

 private:
  double gm_scale_, cut_;
  IncompleteGamma inner_, outer_;
};

using Sphere = std::variant<Hernquist, Nfw, CutPowerLaw>;

/// The disc of Miyamoto & Nagai (1975), in the plane z = 0.
struct Disc {
  double gm = 0, length = 0, height = 0;

  [[nodiscard]] Field at(const Vec3d& offset) const;
};

}  // namespace starling::potentials
