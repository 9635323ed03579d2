#pragma once

#include <memory>
#include <optional>

#include "base/physics.hpp"
#include "params/parameters.hpp"
#include "params/units.hpp"
#include "physics/potentials/potential.hpp"

namespace starling::app {

/// The sum of the potentials that Potential:type names, or else that of the only potential's section. It is
/// never null. `newton` is G in `units`. In one and two dimensions, the field has no part along the other
/// axes. One can move only in a run that has `times`.
std::shared_ptr<const potentials::Potential> read_potential(Parameters& parameters, const Units& units,
                                                            double newton,
                                                            const SimulationBox& simulation_box,
                                                            bool may_be_none = false,
                                                            const std::optional<DateRange>& times = {});

}  // namespace starling::app
