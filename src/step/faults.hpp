#pragma once

#include "domain/rank.hpp"

// Particles with which a run cannot go on. Each check gives their cell a fault, after its kick.
namespace starling::engine {

/// Gas for which no smoothing length exists or, in the first step, whose neighbours are far too heavy.
void look_for_unfit_gas(const Rank& rank, Cell& cell);

/// A particle that is about to move further in one step than can be followed.
void look_for_runaway(const Rank& rank, const Summary& summary, Cell& cell);

}  // namespace starling::engine
