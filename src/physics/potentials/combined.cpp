#include "physics/potentials/combined.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"

namespace starling::potentials {
namespace {

using State = Orbit::State;

State runge_kutta_step(const State& from, double dt, const Potential& field) {
  const auto pull = [&](double share, const Vec3d& offset) {
    return field.at(from.position + from.velocity * (share * dt) + offset, from.time + share * dt)
        .acceleration;
  };
  const Vec3d first = pull(0, {}), second = pull(0.5, first * (dt * dt / 8)),
              third = pull(1, second * (dt * dt / 2));
  return {from.time + dt, from.position + from.velocity * dt + (first + 2.0 * second) * (dt * dt / 6),
          from.velocity + (first + 4.0 * second + third) * (dt / 6)};
}

/// Appends the states after the last, until one is at or beyond `end`. Each step is compared with its halves.
void follow(std::vector<State>& states, double end, const Potential& field) {
  constexpr double tolerance = 1e-10;
  constexpr std::size_t most_tries = 2'000'000;
  double dt = std::copysign(0x1p-60, end);
  for (std::size_t tries = 0; std::abs(states.back().time) <= std::abs(end); ++tries) {
    if (tries == most_tries)
      throw InputError("Its orbit is too tight to follow. Soften the other potentials.");
    const State from = states.back(), whole = runge_kutta_step(from, dt, field);
    const State middle = runge_kutta_step(from, dt / 2, field), to = runge_kutta_step(middle, dt / 2, field);
    const double error =
        norm(to.velocity - whole.velocity) / (tolerance * (norm(from.velocity) + norm(to.velocity)));
    if (error > 1 || !std::isfinite(norm(to.velocity))) {
      dt /= 2;
      continue;
    }
    states.insert(states.end(), {middle, to});
    if (!(error > 1.0 / 32)) dt *= 2;
  }
}

}  // namespace

Field Sum::at(const Vec3d& position, double time) const {
  Field sum;
  for (const auto& part : parts_) {
    const Field field = part->at(position, time);
    sum.acceleration += field.acceleration;
    sum.potential += field.potential;
  }
  return sum;
}

double Sum::longest_step(const Vec3d& position, const Vec3d& velocity, double time) const {
  double step = std::numeric_limits<double>::infinity();
  for (const auto& part : parts_) step = std::min(step, part->longest_step(position, velocity, time));
  return step;
}

Orbit::Orbit(const Vec3d& position, const Vec3d& velocity, const Potential& field, const DateRange& times)
    : states_{{0, position, velocity}} {
  if (times.begin < 0) follow(states_, times.begin, field);
  std::ranges::reverse(states_);
  follow(states_, std::max(times.end, 0.0), field);
}

// A cubic through the positions and velocities on either side.
State Orbit::at(double time) const {
  const auto next = std::ranges::upper_bound(states_.begin() + 1, states_.end() - 1, time, {}, &State::time);
  const State &from = next[-1], &to = *next;
  const double span = to.time - from.time, s = (time - from.time) / span;
  const Vec3d mean = (to.position - from.position) * (1 / span);
  const Vec3d second = 3.0 * mean - 2.0 * from.velocity - to.velocity,
              third = from.velocity + to.velocity - 2.0 * mean;
  return {time, from.position + (from.velocity + (second + third * s) * s) * (s * span),
          from.velocity + (to.velocity - from.velocity) * s};
}

Field Moving::at(const Vec3d& position, double time) const {
  return at_rest_->at(position - orbit_.at(time).position + centre_.position, time);
}

double Moving::longest_step(const Vec3d& position, const Vec3d& velocity, double time) const {
  constexpr double share_of_passage = 0.05;
  const State centre = orbit_.at(time);
  const Vec3d offset = position - centre.position, relative = velocity - centre.velocity;
  const double passage = std::hypot(norm(offset), centre_.softening) / norm(relative);
  return std::fmin(at_rest_->longest_step(offset + centre_.position, relative, time),
                   share_of_passage * passage);
}

}  // namespace starling::potentials
