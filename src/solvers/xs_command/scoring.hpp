#pragma once

#include <cstdint>

#include "solvers/xs/kernel.hpp"

// What XSBench makes of the answers.
namespace starling::xs {

/// A lookup scores 1 + the number of its first largest channel.
std::uint64_t total_score(const Tile& tile);

/// After a lookup, a particle skips a draw for each channel above 1. There is room for Tile::capacity counts.
void count_draws_skipped(const Tile& tile, std::int64_t* counts);

}  // namespace starling::xs
