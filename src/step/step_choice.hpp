#pragma once

#include "module/step_context.hpp"
#include "physics/hydro/comoving.hpp"
#include "step/step_data.hpp"

// A particle's next bin, from all criteria. If it needs a step below dt_min, its cell gets a `fault`.
namespace starling::engine {

Bin choose_gas_bin(const StepContext& now, const sph::Comoving& comoving, const Body& gas,
                   const sph::PredictedGas& predicted, const sph::Update& update, const sph::Force& force,
                   const Vec3f& gravity, const GivenRates* given, std::optional<Fault>& fault);

/// For a particle that has its new acceleration and its old bin.
Bin choose_collisionless_bin(const StepContext& now, const Body& body, const GivenRates* given,
                             std::optional<Fault>& fault);

}  // namespace starling::engine
