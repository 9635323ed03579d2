#include "physics/gravity/gravity.hpp"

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

float range_in_splits(const GravitySettings& gravity) {
  return std::min(cut_margin * gravity.cut, longest_cut);
}

std::size_t index_of(std::size_t slot, Order order) { return order.empty() ? slot : order[slot]; }

/// Calls `visit(slot, particle)`, with each particle as its own type. They come as they are stored: in the
/// order of the slots, the two species would alternate at random.
template <class Visit>
void for_each_slot(const Particles& particles, Order order, const Visit& visit) {
  simd::Buffer<std::uint32_t> slots(particles.size());
  for (std::uint32_t slot = 0; slot < slots.size(); ++slot) slots[index_of(slot, order)] = slot;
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
  const double split = split_scale(gravity, simulation_box);
  const double cut = std::min(split * range_in_splits(gravity), 0.5 * simulation_box.size.x);
  return fmm::Truncation{simulation_box.size.x, static_cast<float>(split), static_cast<float>(cut)};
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
  constexpr float inactive = -1;
  simd::Buffer<float> tolerances(particles.size());
  for_each_slot(particles, order, [&](std::uint32_t slot, const Body& body) {
    tolerances[slot] =
        clock.is_active(body) ? accuracy.tolerance(static_cast<float>(norm(body.gravity))) : inactive;
  });
  targets.slot.reserve(tolerances.size() - std::ranges::count(tolerances, inactive));
  targets.tolerance.reserve(targets.slot.capacity());
  for (std::uint32_t slot = 0; slot < tolerances.size(); ++slot) {
    if (tolerances[slot] == inactive) continue;
    targets.slot.push_back(slot);
    targets.tolerance.push_back(tolerances[slot]);
  }
}

void store_field(const GravitySettings& gravity, const fmm::Targets& targets, space::Range wanted,
                 Order order, std::span<AccelerationAndPotential> field) {
  for (std::size_t k = wanted.begin; k < std::min<std::size_t>(wanted.end, targets.slot.size()); ++k) {
    field[index_of(targets.slot[k], order)] = {
        (gravity.newton * Vec3d{targets.x[k], targets.y[k], targets.z[k]}).as<float>(),
        static_cast<float>(-gravity.newton * targets.potential[k])};
  }
}

float longest_step(const GravitySettings& gravity, float softening, const Vec3f& acceleration, double ample) {
  const double length = 2 * gravity.eta * softening;
  const Vec3d covered = acceleration.as<double>() * (ample * ample);
  if (dot(covered, covered) < length * length) return std::numeric_limits<float>::infinity();
  return static_cast<float>(std::sqrt(length / norm(acceleration)));
}

}  // namespace starling::gravity
