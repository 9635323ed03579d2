#pragma once

#include <cmath>
#include <limits>
#include <span>

#include "base/physics.hpp"
#include "particles/particles.hpp"
#include "physics/gravity/traversal.hpp"
#include "time/timeline.hpp"

// Between a cell's particles and the FMM, which sees gas and dark matter together, in an order of its own.
namespace starling::gravity {

/// For each slot of the FMM, an index into the cell's Particles. Empty if the two are the same.
using Order = std::span<const std::uint32_t>;

/// The support of the softening kernel over the Plummer-equivalent length.
inline constexpr float softening_support = 3;

/// Plummer-equivalent.
float softening_of(const GravitySettings& gravity, const Body& collisionless);

/// The length at which the mesh takes over from the tree.
inline double split_scale(const GravitySettings& gravity, const SimulationBox& simulation_box) {
  return gravity.split_scale * simulation_box.size.x / gravity.mesh_side;
}

/// Whether a kernel of this softening length stays clear of its own periodic images.
inline bool fits_in_box(double softening, const SimulationBox& simulation_box) {
  return 2 * softening_support * softening <= simulation_box.size.x;
}

/// In mesh cells: the given split scale or, if the tree's range would then end within a kernel of this
/// softening length, a larger one.
float split_scale_covering(double softening, const GravitySettings& gravity,
                           const SimulationBox& simulation_box);

/// None in an open box.
std::optional<fmm::Truncation> truncation(const GravitySettings& gravity,
                                          const SimulationBox& simulation_box);

/// Predicts all particles for the moment of `clock`, which the FMM counts as `time`.
void fill_sources(const GravitySettings& gravity, const Particles& particles, Order order,
                  const time::Clock& clock, double time, fmm::Sources& sources);

/// How nodes are opened. Without a previous acceleration to set errors against, only the angle counts.
class Accuracy {
 public:
  Accuracy(const GravitySettings& gravity, bool has_accelerations);

  [[nodiscard]] float theta() const { return theta_; }
  [[nodiscard]] float tolerance(float acceleration) const;

 private:
  bool geometric_;
  float theta_;
  float share_;
};

/// Lists the active particles.
void choose_targets(const Accuracy& accuracy, const Particles& particles, Order order,
                    const time::Clock& clock, fmm::Targets& targets);

/// Writes the `wanted` targets' finished `field`, by index into the cell's Particles.
void store_field(const GravitySettings& gravity, const fmm::Targets& targets, space::Range wanted,
                 Order order, std::span<AccelerationAndPotential> field);

/// The longest step for a particle of this softening length and total acceleration, both physical. Where that
/// is above `ample`, it returns infinity and spares two roots.
inline float longest_step(const GravitySettings& gravity, float softening, const Vec3f& acceleration,
                          double ample) {
  const double length = 2 * gravity.eta * softening;
  const Vec3d covered = acceleration.as<double>() * (ample * ample);
  if (dot(covered, covered) < length * length) return std::numeric_limits<float>::infinity();
  return static_cast<float>(std::sqrt(length / norm(acceleration)));
}

}  // namespace starling::gravity
