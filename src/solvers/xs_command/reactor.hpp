#pragma once

#include <span>
#include <vector>

#include "solvers/xs/kernel.hpp"
#include "solvers/xs/tables.hpp"
#include "solvers/xs_command/stream.hpp"

// The synthetic data of XSBench 20 (Tramm, Siegel, Islam and Schulz): the Hoogenboom-Martin reactor.
namespace starling::xs {

/// The state from which the first particle draws.
inline constexpr std::uint64_t first_particle = 1070;

void generate_nuclide(std::size_t nuclide, std::span<Point> points);
std::vector<Material> reactor_materials(std::size_t nuclides);

/// Draws an energy and a material from the state in each query's tag, which moves on.
void sample(std::span<Query> queries);

}  // namespace starling::xs
