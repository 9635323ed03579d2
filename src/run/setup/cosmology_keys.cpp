#include "run/setup/cosmology_keys.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "time/cosmology.hpp"

namespace starling::app {
namespace {

KeySection describe_cosmology() {
  return KeySection{.note =
                        "With `-c`. Curvature is the remainder. The universe must expand all the way from a "
                        "= 0 to `a_end`. `Omega_m` is refused unless it is −1.",
                    .unread = {"T_nu_0", "M_nu_eV", "deg_nu"}};
}
const Section cosmology_section("Cosmology", describe_cosmology);
const Key little_h_key("Cosmology:h", required, "H₀ over 100 km/s/Mpc", positive);
const Key omega_cdm_key("Cosmology:Omega_cdm", required,
                        "Today's density of dark matter over the critical density", non_negative);
const Key omega_b_key("Cosmology:Omega_b", required, "Today's density of baryons over the critical density",
                      non_negative);
const Key omega_lambda_key("Cosmology:Omega_lambda", required, "Likewise of dark energy");
const Key omega_r_key("Cosmology:Omega_r", "0", "Likewise of radiation", non_negative);
const Key w_0_key("Cosmology:w_0", "-1", "Dark energy has w = `w_0` + `w_a` (1 − a)");
const Key w_a_key("Cosmology:w_a", "0", "The slope of w");
const Key n_nu_key("Cosmology:N_nu", optional, "Massive neutrinos. Must be 0");
const Key n_ur_key("Cosmology:N_ur", "0",
                   "Species of massless neutrinos, such as 3.046. Above 0, they and the photons at 2.7255 K "
                   "are the radiation, in place of `Omega_r`",
                   non_negative);

const Key displacement_key(
    "TimeIntegration:max_dt_RMS_factor", "0.25",
    "With `-c`: the displacement in one step, at the r.m.s. speed, over the particles' separation", positive,
    Restart::may_change);
const Key gas_only_key("TimeIntegration:dt_RMS_use_gas_only", "0",
                       "Leave stars out of the baryons' r.m.s. speed", {}, Restart::may_change);

}  // namespace

CosmologySettings read_cosmology(Parameters& parameters, const Units& units, double newton) {
  if (parameters.has("Cosmology:Omega_m")) {
    parameters.refuse("Cosmology:Omega_m", "Give Omega_cdm and Omega_b instead: it is their sum.");
  }
  if (parameters.has(n_nu_key) && parameters.real(n_nu_key) != 0) {
    parameters.refuse(
        n_nu_key,
        "That asks for massive neutrinos, which Starling does not have. Massless ones go in Cosmology:N_ur.");
  }

  CosmologySettings cosmology;
  cosmology.h = parameters.real(little_h_key);
  cosmology.hubble = cosmology.h * constants::reduced_hubble.in(units);
  cosmology.critical_density = 3 * cosmology.hubble * cosmology.hubble / (8 * std::numbers::pi * newton);
  cosmology.cdm = parameters.real(omega_cdm_key);
  cosmology.baryons = parameters.real(omega_b_key);
  cosmology.lambda = parameters.real(omega_lambda_key);
  cosmology.radiation = parameters.real(omega_r_key);
  cosmology.massless_neutrinos = parameters.real(n_ur_key);
  if (cosmology.massless_neutrinos > 0) {
    if (cosmology.radiation > 0)
      parameters.refuse(n_ur_key, "Cosmology:Omega_r gives the radiation too. Leave one out.");
    const double photons =
        4 * constants::stefan_boltzmann.in(units)*std::pow(constants::cmb_temperature.in(units), 4) /
        std::pow(constants::light_speed.in(units), 3);
    cosmology.radiation = photons / cosmology.critical_density * (1 + cosmology.neutrino_to_photon_density());
  }
  cosmology.w_0 = parameters.real(w_0_key);
  cosmology.w_a = parameters.real(w_a_key);
  cosmology.max_displacement = parameters.real(displacement_key);
  cosmology.displacement_of_gas_only = parameters.flag(gas_only_key);
  return cosmology;
}

void check_expansion(const Parameters& parameters, const CosmologySettings& cosmology, double a_end) {
  // The age of the universe is an integral over all earlier times, so those must exist too.
  constexpr int per_e_fold = 256;
  constexpr int e_folds = 32;
  for (int sample = -e_folds * per_e_fold; sample <= 0; ++sample) {
    const double a = a_end * std::exp(static_cast<double>(sample) / per_e_fold);
    if (const double rate = time::squared_expansion_rate(cosmology, a); rate > 0 && std::isfinite(rate))
      continue;
    parameters.refuse("Cosmology:a_end",
                      fmt::format("A universe with these Omegas does not expand through a = {:.3g}.", a));
  }
}

}  // namespace starling::app
