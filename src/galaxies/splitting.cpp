// Halves gas particles that have grown heavy.
#include "galaxies/parts.hpp"

namespace starling::galaxies {
namespace {

const Key splitting_key("SPH:particle_splitting", optional,
                        "1 [splits](galaxies.md#splitting) heavy gas particles");
const Key splitting_mass_key("SPH:particle_splitting_mass_threshold", required,
                             "With that: the mass above which they split", positive, Restart::may_change);

}  // namespace

void add_splitting(const Context& context) {
  Parameters& parameters = context.parameters;
  const bool splits = parameters.has(splitting_key) && parameters.flag(splitting_key);
  if (!splits && !context.switches.has_stellar()) return;
  context.plan.progenitor = context.add({.name = "ProgenitorParticleIDs",
                                         .meaning = "The IDs of the first particles, before any splitting",
                                         .species = context.baryons(),
                                         .form = Form::id});
  if (!splits) return;
  context.plan.split_if({.name = "splitting"}, [most = parameters.real(splitting_mass_key)](
                                                   const GasRef& gas) { return gas.mass() > most; });
}

}  // namespace starling::galaxies
