#include "engine/step_choice.hpp"

#include <fmt/format.h>

#include <cmath>
#include <initializer_list>
#include <limits>

#include "sph/evolve.hpp"

namespace starling::engine {
namespace {

struct Criterion {
  float dt;
  const char* name;
};

Bin choose_bin(const Rank& rank, Cell& cell, const Body& body, std::initializer_list<Criterion> criteria) {
  float shortest = std::numeric_limits<float>::infinity();
  for (const auto& [dt, name] : criteria) {
    if (rank.timeline.allows(dt)) {
      shortest = std::min(shortest, dt);
    } else if (cell.fault.empty() && rank.now.tick != time::last_tick) {
      cell.fault = fmt::format(
          "At time {:g}, particle {} needs a step of {:g} for {}, below TimeIntegration:dt_min = {:g}. "
          "Check that particle's velocity and energy, or lower dt_min.",
          rank.timeline.time_at(rank.now.tick), body.id, dt, name, rank.physics.time.dt_min);
    }
  }
  return rank.timeline.next_bin(shortest, body.bin, rank.now.before.active);
}

}  // namespace

Bin choose_gas_bin(const Rank& rank, Cell& cell, const sph::Update& update) {
  const HydroSettings& hydro = *rank.physics.hydro;
  const auto& gravity = rank.physics.gravity;
  const float falling = gravity ? gravity::longest_step(*gravity, gravity->gas_softening,
                                                        update.acceleration + cell.field[update.index].acceleration)
                                : std::numeric_limits<float>::infinity();
  return choose_bin(rank, cell, cell.particles.gas[update.index],
                    {{sph::courant_step(hydro, cell.view, update), "the Courant condition"},
                     {sph::volume_step(hydro, update), "its change of volume"},
                     {falling, "its acceleration"}});
}

Bin choose_dark_bin(const Rank& rank, Cell& cell, const Body& body) {
  const GravitySettings& gravity = *rank.physics.gravity;
  return choose_bin(rank, cell, body,
                    {{gravity::longest_step(gravity, gravity.dark_softening, body.gravity), "its acceleration"}});
}

}  // namespace starling::engine
