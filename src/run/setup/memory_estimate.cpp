#include "run/setup/memory_estimate.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "io/files/row_router.hpp"
#include "physics/hydro/predicted_gas.hpp"

namespace starling::app {

namespace {

/// The memory in use before any particle is read: the tables and the libraries, which vary with the MPI.
double resident_bytes() {
  double mapped = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

/// Beside the particles. Outputs are made one after another, but for a snapshot's groups.
double bytes_for_outputs(const Setup& setup, const Options& options, int ranks) {
  constexpr double per_snapshot_particle = 28, per_grouped_particle = 150;
  constexpr double per_routed_row = 48;
  const io::TypeCounts& counts = setup.origin.counts;
  const double particles = static_cast<double>(std::reduce(counts.begin(), counts.end())) / ranks;
  const double per_particle = setup.groups ? per_grouped_particle : per_snapshot_particle;
  const double routed = ranks > 1 ? per_routed_row * std::min(particles, double{io::rows_in_a_round}) : 0;
  const double snapshot = options.no_snapshots ? 0 : per_particle * particles + routed;
  return std::max(snapshot,
                  setup.power ? setup.power->bytes_per_rank(counts, ranks, options.scheduler.threads) : 0);
}

}  // namespace

MemoryEstimate bytes_per_rank(const Setup& setup, const Options& options, int ranks) {
  const io::RunInfo& run = setup.run;
  const io::TypeCounts& counts = setup.origin.counts;
  const double unswept = static_cast<double>(options.parallel.sweep_above) * options.scheduler.threads;
  const double program = resident_bytes() + 10e6;  // A run touches more code, and fills MPI's buffers.
  constexpr double per_gas_particle = 190;
  constexpr double per_list = 135;
  constexpr double per_gas_particle_for_gravity = 115;
  constexpr double per_collisionless_particle = 145;
  constexpr double more_per_clustered_list = 200;
  constexpr double per_mesh_cell = 16;

  const auto row = [&](std::size_t species) {
    return static_cast<double>(sizeof(float) * run.schema.width(species));
  };
  const double added =
      row(GasParticle::species) + (run.hydro && run.hydro->smoothing ? sizeof(sph::Carried) : 0);
  const double per_gas = per_gas_particle + added + (run.gravity ? per_gas_particle_for_gravity : 0);
  double shared = run.gravity ? per_mesh_cell * std::pow(run.gravity->mesh_side, 3) : 0;
  for (const std::size_t type : io::simulated_types) {
    shared += static_cast<double>(counts.at(type)) *
              (type == io::gas_type ? per_gas
                                    : per_collisionless_particle +
                                          row(type >= io::star_type ? Stellar::species : Body::species));
  }
  const double lists = std::min(static_cast<double>(counts.at(io::gas_type)) / ranks, unswept);
  const double usual = program + shared / ranks + per_list * lists + bytes_for_outputs(setup, options, ranks);
  return {usual, usual + more_per_clustered_list * lists};
}

}  // namespace starling::app
