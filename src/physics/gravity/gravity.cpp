#include "physics/gravity/gravity.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "time/leapfrog.hpp"

namespace starling::gravity {
namespace {

/// Scales `r_cut_max`, so that the force errors are below SWIFT's for the same keys.
constexpr float cut_scale = 0.85F;

/// Expansions converge below 1. Near it they do so too slowly for the estimate of their error to hold.
constexpr float widest_angle = 0.9F;

/// Scales `epsilon_fmm` so that the measured errors are those of SWIFT at its usual 0.001.
constexpr float tolerance_scale = 0.085F;

float range_in_splits(const GravitySettings& gravity) { return cut_scale * gravity.cut; }

std::size_t index_of(std::size_t slot, Order order) { return order.empty() ? slot : order[slot]; }

/// Calls `visit(slot, particle)`, with each particle as its own type. They come as they are stored: in the
/// order of the slots, the two species would alternate at random.
template <class Visit>
void for_each_slot(const Particles& particles, Order order, const Visit& visit) {
  if (std::uint32_t slot = 0; order.empty())
    return particles.for_each([&](const auto& particle) { visit(slot++, particle); });
  simd::Buffer<std::uint32_t> slots(particles.size());
  for (std::uint32_t slot = 0; slot < slots.size(); ++slot) slots[order[slot]] = slot;
  const std::uint32_t* slot = slots.data();
  particles.for_each([&](const auto& particle) { visit(*slot++, particle); });
}

float softening_of(const GravitySettings& gravity, const GasParticle& /*gas*/) {
  return static_cast<float>(gravity.gas_softening);
}

}  // namespace

float softening_of(const GravitySettings& gravity, const Body& collisionless) {
  if (collisionless.type == Type::star || collisionless.type == Type::black_hole)
    return static_cast<float>(gravity.gas_softening);
  if (collisionless.type == Type::background && gravity.background_softening > 0 && collisionless.mass > 0) {
    return static_cast<float>(gravity.background_softening) * std::cbrt(collisionless.mass);
  }
  return static_cast<float>(gravity.dark_softening);
}

float split_scale_covering(double softening, const GravitySettings& gravity,
                           const SimulationBox& simulation_box) {
  const double support = softening_support * softening * gravity.mesh_side / simulation_box.size.x;
  return std::max(gravity.split_scale, static_cast<float>(support / range_in_splits(gravity)));
}

std::optional<fmm::Truncation> truncation(const GravitySettings& gravity,
                                          const SimulationBox& simulation_box) {
  if (!simulation_box.periodic) return std::nullopt;
  const double cut = split_scale(gravity, simulation_box) * range_in_splits(gravity);
  return fmm::Truncation{simulation_box.size.x,
                         static_cast<float>(std::min(cut, 0.5 * simulation_box.size.x))};
}

void fill_sources(const GravitySettings& gravity, const Particles& particles, Order order,
                  const time::Clock& clock, double time, fmm::Sources& sources) {
  sources.time = time;
  sources.count = static_cast<std::uint32_t>(particles.size());
  sources.position.resize(sources.count);
  simd::resize_padded(sources.count, sources.velocity.x, sources.velocity.y, sources.velocity.z);
  simd::prefetch(sources.position.x, sources.position.y, sources.position.z, sources.velocity.x,
                 sources.velocity.y, sources.velocity.z, order);
  simd::Buffer<float> mass(sources.count), softening(sources.count);
  for_each_slot(particles, order, [&](std::uint32_t slot, const auto& particle) {
    sources.position.set(slot, time::predict_position(particle, clock));
    const Vec3f velocity = time::drift_velocity(particle, clock);
    sources.velocity.x[slot] = velocity.x;
    sources.velocity.y[slot] = velocity.y;
    sources.velocity.z[slot] = velocity.z;
    mass[slot] = particle.mass;
    softening[slot] = softening_support * softening_of(gravity, particle);
  });
  sources.mass.assign(mass);
  sources.softening.assign(softening);
}

Accuracy::Accuracy(const GravitySettings& gravity, bool has_accelerations)
    : geometric_(gravity.geometric || !has_accelerations),
      theta_(geometric_ ? gravity.theta : widest_angle),
      share_(static_cast<float>(tolerance_scale * gravity.tolerance / gravity.newton)) {}

float Accuracy::tolerance(float acceleration) const {
  return geometric_ ? std::numeric_limits<float>::infinity() : share_ * acceleration;
}

void choose_targets(const Accuracy& accuracy, const Particles& particles, Order order,
                    const time::Clock& clock, fmm::Targets& targets) {
  // Without branches, which would be mispredicted wherever time bins mix.
  simd::Buffer<const Body*> bodies(particles.size());
  for_each_slot(particles, order, [&](std::uint32_t slot, const Body& body) { bodies[slot] = &body; });
  simd::Buffer<std::uint32_t> slots(bodies.size());
  std::size_t count = 0;
  for (std::uint32_t slot = 0; slot < bodies.size(); ++slot) {
    slots[count] = slot;
    count += clock.is_active(*bodies[slot]) ? 1 : 0;
  }
  targets.slot.assign(slots.data(), slots.data() + count);
  targets.tolerance.resize(count);
  for (std::size_t k = 0; k < count; ++k)
    targets.tolerance[k] = accuracy.tolerance(static_cast<float>(norm(bodies[slots[k]]->gravity)));
}

void store_field(const GravitySettings& gravity, const fmm::Targets& targets, space::Range wanted,
                 Order order, std::span<AccelerationAndPotential> field) {
  for (std::size_t k = wanted.begin; k < std::min<std::size_t>(wanted.end, targets.slot.size()); ++k) {
    field[index_of(targets.slot[k], order)] = {
        (gravity.newton * Vec3d{targets.x[k], targets.y[k], targets.z[k]}).as<float>(),
        static_cast<float>(-gravity.newton * targets.potential[k])};
  }
}

}  // namespace starling::gravity
