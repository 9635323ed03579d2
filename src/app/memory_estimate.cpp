#include "app/memory_estimate.hpp"

#include <algorithm>
#include <cmath>

namespace starling::app {

MemoryEstimate bytes_per_rank(const io::RunInfo& run, const io::TypeCounts& counts, int ranks,
                              double unswept) {
  constexpr double program = 30e6;
  constexpr double per_gas_particle = 190;
  constexpr double per_list = 135;
  constexpr double per_gas_particle_for_gravity = 115;
  constexpr double per_collisionless_particle = 145;
  constexpr double more_per_clustered_list = 200;
  constexpr double per_mesh_cell = 16;

  const double per_gas = per_gas_particle + (run.gravity ? per_gas_particle_for_gravity : 0);
  double shared = run.gravity ? per_mesh_cell * std::pow(run.gravity->mesh_side, 3) : 0;
  for (const std::size_t type : io::simulated_types) {
    shared +=
        static_cast<double>(counts.at(type)) * (type == io::gas_type ? per_gas : per_collisionless_particle);
  }
  const double lists = std::min(static_cast<double>(counts.at(io::gas_type)) / ranks, unswept);
  const double usual = program + shared / ranks + per_list * lists;
  return {usual, usual + more_per_clustered_list * lists};
}

}  // namespace starling::app
