#pragma once

#include "base/physics.hpp"
#include "params/parameters.hpp"
#include "params/units.hpp"

namespace starling::app {

/// The section Cosmology less its two scale factors, and the limit on displacements. `newton` is G in
/// `units`.
CosmologySettings read_cosmology(Parameters& parameters, const Units& units, double newton);

/// Refuses a universe that does not expand all the way from a = 0 to `a_end`.
void check_expansion(const Parameters& parameters, const CosmologySettings& cosmology, double a_end);

}  // namespace starling::app
