// Newtonian cooling: the gas relaxes to one energy, as du/dt = -(u - u_0) / tau.
#include <cmath>

#include "physics/modules/list.hpp"

namespace starling::modules {
namespace {

const Key energy_key("Relaxation:energy", required, "The energy per mass that the gas tends to", positive);
const Key time_key("Relaxation:time_scale", required, "The time in which it gets there, up to 1/e", positive);

void add_relaxation(Parameters& parameters, const Units& /*units*/, engine::StepPlan& plan) {
  const double target = parameters.real(energy_key), time_scale = parameters.real(time_key);
  const FieldId radiated = plan.schema.add({.name = "RadiatedEnergies",
                                            .meaning = "Energy per mass lost to cooling",
                                            .dimension = dimensions::specific_energy,
                                            .physical = true});

  plan.for_active({.name = "relaxation", .writes = {radiated}}, [=](engine::GasRef& gas) {
    const double loss = (gas.energy() - target) * -std::expm1(-gas.dt() / time_scale);
    gas.set_energy(gas.energy() - loss);
    gas.set(radiated, gas.get(radiated) + loss);
  });
}

}  // namespace

extern constexpr Module relaxation{.section = "Relaxation", .add = add_relaxation};

}  // namespace starling::modules
