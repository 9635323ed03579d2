#include "gravity/gravity.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "time/leapfrog.hpp"

namespace starling::gravity {
namespace {

/// The cut is made for each pair, which leaves out more than a cut between whole cells, so it lies further
/// out. Beyond the longest, in split scales, 0.2% of a pair's force is left.
constexpr float cut_margin = 1.1F;
constexpr float longest_cut = 5.5F;

/// Expansions converge below 1. Near it they do so too slowly for the estimate of their error to hold.
constexpr float widest_angle = 0.9F;

/// Scales `epsilon_fmm` so that the measured errors are those of SWIFT at its usual 0.001.
constexpr float tolerance_scale = 0.085F;

template <class Particle>
void set_source(const Particle& particle, float softening, const time::Clock& clock, std::uint32_t slot,
                fmm::Sources& sources) {
  const Vec3f velocity = time::drift_velocity(particle, clock);
  sources.position.set(slot, time::predict_position(particle, clock));
  sources.vx[slot] = velocity.x;
  sources.vy[slot] = velocity.y;
  sources.vz[slot] = velocity.z;
  sources.mass[slot] = particle.mass;
  sources.softening[slot] = softening_support * softening;
}

}  // namespace

float softening_of(const GravitySettings& gravity, const Body& collisionless) {
  if (collisionless.type == Type::star) return gravity.gas_softening;
  if (collisionless.type == Type::background && gravity.background_softening > 0 && collisionless.mass > 0) {
    return gravity.background_softening * std::cbrt(collisionless.mass);
  }
  return gravity.dark_softening;
}

std::optional<fmm::Truncation> truncation(const GravitySettings& gravity, const Domain& domain) {
  if (!domain.periodic) return std::nullopt;
  const double split = split_scale(gravity, domain);
  const double cut = std::min(split * std::min(cut_margin * gravity.cut, longest_cut), 0.5 * domain.size.x);
  return fmm::Truncation{domain.size.x, static_cast<float>(split), static_cast<float>(cut)};
}

void fill_sources(const GravitySettings& gravity, const Particles& particles, Order order,
                  const time::Clock& clock, double time, fmm::Sources& sources) {
  sources.resize(static_cast<std::uint32_t>(order.size()));
  sources.time = time;
  const std::size_t gas = particles.gas.size();
  for (std::uint32_t slot = 0; slot < order.size(); ++slot) {
    if (order[slot] < gas) {
      set_source(particles.gas[order[slot]], gravity.gas_softening, clock, slot, sources);
    } else {
      const Body& body = particles.dark[order[slot] - gas];
      set_source(body, softening_of(gravity, body), clock, slot, sources);
    }
  }
}

Accuracy::Accuracy(const GravitySettings& gravity, bool has_accelerations)
    : geometric_(gravity.geometric || !has_accelerations),
      theta_(geometric_ ? gravity.theta : widest_angle),
      share_(static_cast<float>(tolerance_scale * gravity.tolerance / gravity.newton)) {}

float Accuracy::tolerance(float acceleration) const {
  return geometric_ ? std::numeric_limits<float>::infinity() : share_ * acceleration;
}

void choose_sinks(const Accuracy& accuracy, const Particles& particles, Order order, const time::Clock& clock,
                  fmm::Sinks& sinks) {
  for (std::uint32_t slot = 0; slot < order.size(); ++slot) {
    const Body& body = particles[order[slot]];
    if (!clock.is_active(body)) continue;
    sinks.slot.push_back(slot);
    sinks.tolerance.push_back(accuracy.tolerance(static_cast<float>(norm(body.gravity))));
  }
}

std::vector<Field> collect_field(const GravitySettings& gravity, const fmm::Sinks& sinks, Order order) {
  std::vector<Field> field(order.size());
  for (std::size_t k = 0; k < sinks.slot.size(); ++k) {
    field[order[sinks.slot[k]]] = {(gravity.newton * Vec3d{sinks.x[k], sinks.y[k], sinks.z[k]}).as<float>(),
                                   static_cast<float>(-gravity.newton * sinks.potential[k])};
  }
  return field;
}

float longest_step(const GravitySettings& gravity, float softening, const Vec3f& acceleration) {
  return static_cast<float>(std::sqrt(2 * gravity.eta * softening / norm(acceleration)));
}

}  // namespace starling::gravity
