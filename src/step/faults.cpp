#include "step/faults.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "physics/hydro/evolve.hpp"
#include "space/periodic.hpp"
#include "time/leapfrog.hpp"

namespace starling::engine {

void look_for_unfit_gas(const StepContext& now, std::span<const GasParticle> particles,
                        std::optional<std::uint64_t> crowded, std::optional<Fault>& fault) {
  constexpr double gravest = std::numeric_limits<double>::infinity();
  if (crowded) {
    fault = {
        fmt::format("Gas particle {} shares its position with so many others that no smoothing length fits. "
                    "Move them apart{}.",
                    *crowded, now.physics.gravity ? ", or set SPH:h_min_ratio" : ""),
        gravest};
    return;
  }
  const bool is_first_step = now.tick == 0 && now.timeline.dates().begin == now.given.time.begin;
  if (!is_first_step || particles.empty()) return;
  const HydroSettings& hydro = *now.physics.hydro;
  const auto contrast = [&](const GasParticle& gas) { return sph::mass_contrast(hydro, gas); };
  const GasParticle& lightest = *std::ranges::max_element(particles, {}, contrast);
  if (!(contrast(lightest) > sph::most_mass_contrast)) return;
  fault = {
      fmt::format(
          "Gas particle {} is {:.0f} times lighter than its neighbours, and above {:.0f} this scheme does "
          "not "
          "conserve energy. One that does is SPH:scheme gadget2 with SPH:use_mass_weighted_num_ngb 1.",
          lightest.id, contrast(lightest), sph::most_mass_contrast),
      gravest};
}

void look_for_runaway(const StepContext& now, const Summary& summary, const Particles& particles,
                      std::optional<Fault>& fault) {
  // A velocity in single precision then still places the particle to a thousandth of the box.
  constexpr double most_crossings = 4096;
  const PhysicsSettings& physics = now.physics;
  if (now.tick == time::last_tick || (!physics.hydro && !physics.gravity)) return;
  const time::Clock& clock = now.after;
  const auto goes_too_far = [&](const Vec3d& position, double speed, Bin bin) {
    const double path = speed * (clock.opening[bin].drift + clock.closing[bin].drift);
    const bool is_in_range =
        physics.simulation_box.periodic
            ? path < most_crossings * space::box_of(physics.simulation_box).longest_side()
            : norm(position) + path < WorkingUnits::range;
    const bool is_sound = is_in_range && speed < WorkingUnits::range;
    return !is_sound;
  };
  const auto farthest = [](const space::Box& box) { return max(box.high, Vec3d{} - box.low); };
  if (!goes_too_far(farthest(summary.box.at(now.since_rebuild)), norm(farthest(summary.box.velocity)),
                    summary.highest))
    return;

  particles.for_each([&](const auto& particle) {
    const double speed = norm(time::drift_velocity(particle, clock));
    if (!goes_too_far(particle.position, speed, particle.bin) || (fault && fault->speed >= speed)) return;
    fault = {fmt::format("At {} {:g}, particle {} has a speed of {:g}, which would take it {}. Check that "
                         "particle's velocity.",
                         physics.date_name(), now.date(), particle.id,
                         speed * physics.units.velocity() / clock.scale_factor,
                         physics.simulation_box.periodic
                             ? "across the box thousands of times in one step"
                             : "too far from the others for gravity and SPH to be computed"),
             std::fmin(speed, std::numeric_limits<double>::max())};
  });
}

}  // namespace starling::engine
