#pragma once

#include "domain/rank.hpp"
#include "physics/hydro/comoving.hpp"

// A particle's next bin, from all criteria. If it needs a step below dt_min, the cell gets a fault.
namespace starling::engine {

Bin choose_gas_bin(const Rank& rank, const sph::Comoving& comoving, Cell& cell, const sph::Update& update,
                   const sph::Force& force);

/// For a particle that has its new acceleration and its old bin.
Bin choose_collisionless_bin(const Rank& rank, Cell& cell, const Body& body);

}  // namespace starling::engine
