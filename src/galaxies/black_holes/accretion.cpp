#include "galaxies/black_holes/accretion.hpp"

#include <cmath>
#include <numbers>

namespace starling::galaxies {
namespace {

KeySection describe_accretion() {
  return {
      .unread = {"eddington_fraction_for_recording"},
      .keys = {{"radiative_efficiency", required, "The share of the accreted mass that is radiated",
                Limits::inside(0, 1)},
               {"max_eddington_fraction", required, "The highest rate over Eddington's", non_negative},
               {"use_multi_phase_bondi", "0", "Sum Bondi's rate particle by particle"},
               {"use_subgrid_bondi", "0", "Must be 0"},
               {"with_angmom_limiter", "0", "Lower the rate in rotating gas (Rosas-Guevara et al. 2015)"},
               {"viscous_alpha", required, "With that: the viscosity, where 10⁶ is EAGLE's", positive},
               {"with_boost_factor", "0", "Multiply Bondi's rate"},
               {"boost_alpha_only", required, "With that: by a constant, and not by a power of the density"},
               {"boost_alpha", required, "The constant", non_negative},
               {"boost_beta", required, "The power"},
               {"boost_n_h_star_H_p_cm3", required, "The density from which it acts", positive},
               {"with_fixed_T_near_EoS", "0",
                "Gas near the entropy floor counts as no warmer than the next value"},
               {"fixed_T_near_EoS_K", required, "That temperature", positive},
               {"fixed_T_above_EoS_dex", required, "How many decades count as near"}}};
}
const Section accretion_section("EAGLEAGN", describe_accretion);

double cubed(double x) { return x * x * x; }

}  // namespace

Accretion::Accretion(const SectionKeys& keys, const Scales& scales)
    : scales_(scales),
      efficiency_(keys.real("radiative_efficiency")),
      eddington_limit_(keys.real("max_eddington_fraction")),
      is_multi_phase_(keys.flag("use_multi_phase_bondi")) {
  const double centimetre = scales.parsec / constants::parsec.in_cgs,
               thomson = 6.6524587321e-25 * centimetre * centimetre;
  eddington_per_mass_ = 4 * std::numbers::pi * scales.newton * scales.proton_mass /
                        (efficiency_ * scales.light_speed * thomson);
  if (keys.flag("use_subgrid_bondi"))
    keys.refuse("use_subgrid_bondi",
                "Starling does not have accretion from the subgrid density. Set it to 0.");
  if (keys.flag("with_angmom_limiter")) viscosity_ = 1e-6 * keys.real("viscous_alpha");
  if (keys.flag("with_boost_factor")) {
    if (keys.flag("boost_alpha_only")) {
      boost_ = keys.real("boost_alpha");
    } else {
      constexpr double hydrogen_fraction = 0.75;
      boost_power_ = keys.real("boost_beta");
      boost_density_ =
          keys.real("boost_n_h_star_H_p_cm3") * scales.proton_mass / (hydrogen_fraction * cubed(centimetre));
    }
  }
  if (!keys.flag("with_fixed_T_near_EoS")) return;
  floor_margin_ = std::pow(10, keys.real("fixed_T_above_EoS_dex")) * scales.ionised_energy_per_kelvin /
                  scales.neutral_energy_per_kelvin;
  floor_energy_ = keys.real("fixed_T_near_EoS_K") * scales.ionised_energy_per_kelvin;
}

double Accretion::sound_speed_of(const engine::Neighbour& gas) const {
  const double energy =
      gas.energy < floor_margin_ * gas.entropy_floor ? std::min(gas.energy, floor_energy_) : gas.energy;
  return std::sqrt(scales_.gamma * (scales_.gamma - 1) * energy);
}

AmbientGas Accretion::measure(const StellarRef& hole, double smoothing_length,
                              std::span<const engine::Neighbour> gas) const {
  const Vec3d own_velocity = hole.velocity();
  AmbientGas mean;
  for (const engine::Neighbour& one : gas) {
    mean.mass += one.mass;
    mean.density += one.mass * one.weight;
  }
  if (mean.density == 0) return mean;
  for (const engine::Neighbour& one : gas) {
    const double share = one.mass * one.weight / mean.density, sound_speed = sound_speed_of(one);
    const Vec3d velocity = one.velocity - own_velocity;
    mean.sound_speed += share * sound_speed;
    mean.energy += share * one.energy;
    mean.velocity += share * velocity;
    mean.circular_velocity += (share / smoothing_length) * cross(one.offset, velocity);
    mean.bondi_sum += one.mass * one.weight / cubed(std::hypot(sound_speed, norm(velocity)));
  }
  return mean;
}

Accretion::Rates Accretion::rates(double mass, const AmbientGas& gas) const {
  const double eddington = eddington_per_mass_ * mass, pull = scales_.newton * mass;
  if (gas.density == 0 || mass == 0) return {0, 0, eddington};
  const double inflow =
      is_multi_phase_ ? gas.bondi_sum : gas.density / cubed(std::hypot(gas.sound_speed, norm(gas.velocity)));
  double rate = 4 * std::numbers::pi * pull * pull * inflow * boost_ *
                std::pow(std::max(gas.density / boost_density_, 1.0), boost_power_);
  if (viscosity_)
    rate *= std::min(
        1.0, *viscosity_ / (2 * std::numbers::pi) * cubed(gas.sound_speed / norm(gas.circular_velocity)));
  return {std::min(eddington_limit_ * eddington, rate), rate, eddington};
}

}  // namespace starling::galaxies
