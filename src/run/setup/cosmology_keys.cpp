#include "run/setup/cosmology_keys.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "time/cosmology.hpp"

namespace starling::app {

CosmologySettings read_cosmology(Parameters& parameters, const Units& units, double newton) {
  if (parameters.has("Cosmology:Omega_m")) {
    parameters.refuse("Cosmology:Omega_m", "Give Omega_cdm and Omega_b instead: it is their sum.");
  }
  for (const char* key : {"Cosmology:N_nu", "Cosmology:N_ur"}) {
    if (parameters.has(key) && parameters.real(key) != 0) {
      parameters.refuse(key,
                        "That asks for neutrinos, which Starling does not have. "
                        "Massless ones can be counted in Cosmology:Omega_r.");
    }
  }

  CosmologySettings cosmology;
  cosmology.h = parameters.real("Cosmology:h", positive);
  cosmology.hubble = cosmology.h * constants::reduced_hubble.in(units);
  cosmology.critical_density = 3 * cosmology.hubble * cosmology.hubble / (8 * std::numbers::pi * newton);
  cosmology.cdm = parameters.real("Cosmology:Omega_cdm", non_negative);
  cosmology.baryons = parameters.real("Cosmology:Omega_b", non_negative);
  cosmology.lambda = parameters.real("Cosmology:Omega_lambda");
  cosmology.radiation = parameters.real("Cosmology:Omega_r", non_negative);
  cosmology.w_0 = parameters.real("Cosmology:w_0");
  cosmology.w_a = parameters.real("Cosmology:w_a");
  cosmology.max_displacement = parameters.real("TimeIntegration:max_dt_RMS_factor", positive);
  cosmology.displacement_of_gas_only = parameters.flag("TimeIntegration:dt_RMS_use_gas_only");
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
