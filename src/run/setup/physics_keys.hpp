#pragma once

#include "base/physics.hpp"
#include "io/run_info.hpp"
#include "io/species.hpp"
#include "params/parameters.hpp"

// The keys of the time integration and of gravity, read and checked.
namespace starling::app {

TimeSettings read_time_span(Parameters& parameters, bool cosmological);
void read_step_limits(Parameters& parameters, bool cosmological, TimeSettings& time);

/// A softening is required only for a type that has particles.
GravitySettings read_gravity(Parameters& parameters, const io::RunInfo& run, const io::TypeCounts& counts);

}  // namespace starling::app
