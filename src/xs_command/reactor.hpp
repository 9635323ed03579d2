#pragma once

#include <span>
#include <vector>

#include "xs/kernel.hpp"
#include "xs/tables.hpp"
#include "xs_command/stream.hpp"

// The synthetic data of XSBench 20 (Tramm, Siegel, Islam and Schulz): the Hoogenboom-Martin reactor.
namespace starling::xs {

/// The state from which the first particle draws.
inline constexpr std::uint64_t first_particle = 1070;

void generate_nuclide(std::size_t nuclide, std::span<Point> points);
std::vector<Material> reactor_materials(std::size_t nuclides);

/// Draws an energy and a material from the state in each query's tag, which moves on.
void sample(std::span<Query> queries);

/// 1 + the number of the first largest channel. It has no branches, which would be taken at random.
inline unsigned score(const Sigmas& sums) {
  const double largest = std::max(std::max(std::max(sums[0], sums[1]), std::max(sums[2], sums[3])), sums[4]);
  unsigned number = 1;
  unsigned all_less = 1;
  for (std::size_t k = 0; k + 1 < channels; ++k)
    number += all_less &= static_cast<unsigned>(sums[k] < largest);
  return number;
}

/// How many draws a particle skips after a lookup.
inline unsigned draws_skipped(const Sigmas& sums) {
  unsigned count = 0;
  for (const double sum : sums) count += static_cast<unsigned>(sum > 1);
  return count;
}

}  // namespace starling::xs
