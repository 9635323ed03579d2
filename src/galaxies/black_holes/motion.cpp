#include "galaxies/black_holes/motion.hpp"

#include <cmath>
#include <limits>

#include "galaxies/receivers.hpp"

namespace starling::galaxies {
namespace {

KeySection describe_hole_motion() {
  return {
      .unread = {"threshold_major_merger", "threshold_minor_merger"},
      .keys = {{"merger_max_distance_ratio", required, "Black holes merge within so many softening lengths",
                non_negative},
               {"merger_threshold_type", required,
                "And below this speed: `CircularVelocity`, `EscapeVelocity` or `DynamicalEscapeVelocity`"},
               {"max_reposition_mass", required, "Lighter black holes move to the least potential; in M☉",
                non_negative},
               {"max_reposition_distance_ratio", required, "They look so many softening lengths far",
                non_negative},
               {"with_potential_correction", required, "They leave their own potential out"},
               {"with_reposition_velocity_threshold", "0", "They move only to slow neighbours"},
               {"max_reposition_velocity_ratio", required, "With that: the highest speed over that of sound",
                positive},
               {"min_reposition_velocity_threshold", required, "A speed that always counts as slow, in km/s"},
               {"set_reposition_speed", "0", "They move at a speed, and not at once"},
               {"reposition_coefficient_upsilon", required,
                "With that: the speed in km/s, at the next mass and density", positive},
               {"reposition_reference_mass", required, "In M☉", positive},
               {"reposition_reference_n_H", required, "In cm⁻³", positive},
               {"reposition_exponent_mass", "2", "The power of the mass in the speed"},
               {"reposition_exponent_n_H", "1", "That of the density"}}};
}
const Section hole_motion_section("EAGLEAGN", describe_hole_motion);

/// 1 / r, for a mass that is softened by this Plummer-equivalent length.
double softened_inverse(double distance, double softening) {
  const double support = io::softening_support * softening, q = distance / support;
  if (q >= 1) return 1 / distance;
  return (3 - q * q * (7 + q * q * (-21 + q * (28 + q * (-15 + 3 * q))))) / support;
}

}  // namespace

HoleMotion::HoleMotion(const SectionKeys& keys, const Scales& scales)
    : newton_(scales.newton),
      binding_(keys.choice<Binding>("merger_threshold_type",
                                    {"CircularVelocity", "EscapeVelocity", "DynamicalEscapeVelocity"})),
      merger_range_(keys.real("merger_max_distance_ratio")),
      reposition_range_(keys.real("max_reposition_distance_ratio")),
      heaviest_moved_(scales.solar_mass * keys.real("max_reposition_mass")),
      corrects_potential_(keys.flag("with_potential_correction")) {
  if (keys.flag("with_reposition_velocity_threshold")) {
    most_mach_ = keys.real("max_reposition_velocity_ratio");
    least_speed_limit_ = scales.kilometre_per_second * keys.real("min_reposition_velocity_threshold");
  }
  if (!keys.flag("set_reposition_speed")) return;
  drift_ = {scales.kilometre_per_second * keys.real("reposition_coefficient_upsilon"),
            scales.solar_mass * keys.real("reposition_reference_mass"), keys.real("reposition_exponent_mass"),
            scales.hydrogen_per_cm3 * keys.real("reposition_reference_n_H"),
            keys.real("reposition_exponent_n_H")};
}

// As in SWIFT, on which the model was calibrated, the distances in the speeds are comoving.
bool HoleMotion::absorbs(const StellarRef& hole, double mass, const engine::Neighbour& other,
                         double support) const {
  if (std::pair(other.value, other.id) > std::pair(mass, hole.id()) ||
      other.distance >= merger_range_ * hole.moment().softening)
    return false;
  const Vec3d velocity = other.velocity - hole.velocity();
  if (binding_ == Binding::circular) return dot(velocity, velocity) * support < newton_ * mass;
  return dot(velocity, velocity) * other.distance <
         2 * newton_ * (binding_ == Binding::escape ? mass : hole.mass() + other.mass);
}

void HoleMotion::reposition(StellarRef& hole, double mass, const AmbientGas& ambient,
                            const engine::Surroundings& around) const {
  if (mass > heaviest_moved_) return;
  const double softening = hole.moment().softening;
  const double fastest = most_mach_ ? std::max(*most_mach_ * ambient.sound_speed, least_speed_limit_)
                                    : std::numeric_limits<double>::infinity();
  double least = hole.potential();
  const engine::Neighbour* deepest = nullptr;
  for (const std::span neighbours : {around.gas, around.peers}) {
    for (const engine::Neighbour& one : neighbours) {
      if (one.distance >= reposition_range_ * softening || norm(one.velocity - hole.velocity()) >= fastest)
        continue;
      const double potential =
          one.potential +
          (corrects_potential_ ? newton_ * hole.mass() * softened_inverse(one.distance, softening) : 0);
      if (potential >= least) continue;
      least = potential;
      deepest = &one;
    }
  }
  if (deepest == nullptr) return;
  if (!drift_) {
    constexpr std::uint64_t beyond_all_rays = 1000;  // It stops a little off that particle.
    return hole.displace(deepest->offset + 5e-4 * around.support * draw_direction(hole, beyond_all_rays));
  }
  const double path = hole.last_step() * drift_->speed * std::pow(mass / drift_->mass, drift_->mass_power) *
                      std::pow(ambient.density / drift_->density, drift_->density_power);
  hole.displace((path < deepest->distance ? path / deepest->distance : 1) * deepest->offset);
}

}  // namespace starling::galaxies
