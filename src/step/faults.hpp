#pragma once

#include "module/step_context.hpp"
#include "step/step_data.hpp"

// Particles with which a run cannot go on. Each check sets their cell's `fault`, after its kick.
namespace starling::engine {

/// Gas for which no smoothing length exists or, in the first step, whose neighbours are far too heavy.
/// `crowded` is the ID of one that the density loop has found.
void look_for_unfit_gas(const StepContext& now, std::span<const GasParticle> particles,
                        std::optional<std::uint64_t> crowded, std::optional<Fault>& fault);

/// A particle that is about to move further in one step than can be followed.
void look_for_runaway(const StepContext& now, const Summary& summary, const Particles& particles,
                      std::optional<Fault>& fault);

}  // namespace starling::engine
