#pragma once

#include <span>
#include <utility>

#include "base/particles.hpp"
#include "base/physics.hpp"
#include "simd/buffer.hpp"
#include "space/points.hpp"
#include "time/leapfrog.hpp"

namespace starling::sph {

struct alignas(16) Motion {
  Vec3f velocity;
  float mass;
};

struct alignas(16) Thermal {
  float density, energy, sound_speed, bin;
};

struct alignas(16) Switches {
  float grad_h, balsara, viscosity, conduction;
};

/// A cell's gas at the time of a step, as its neighbours see it. Each of the three parts is complete after
/// a different phase, does not change, and is sent to other ranks then.
struct View {
  // After the drift.
  space::Points points;
  simd::Buffer<Motion> motion;

  // After the density.
  simd::Buffer<Thermal> thermal;
  simd::Buffer<float> support;
  simd::Buffer<float> old_viscosity;
  space::Box outgrown;  ///< Covers the kernels that grew past their reach: lists made there may lack them.
  float growth = 1;     ///< The largest support over reach, and at least 1.

  // After the gradients, in a scheme that has them.
  simd::Buffer<Switches> switches;

  void take_drift_part(View&& other) {
    points = std::move(other.points);
    motion = std::move(other.motion);
  }

  void drift_part(auto& archive) {
    archive(points.count, points.position.x, points.position.y, points.position.z, points.reach, points.whole,
            points.chunks, motion);
  }
  void density_part(auto& archive) { archive(thermal, support, old_viscosity, outgrown, growth); }
  void gradient_part(auto& archive) { archive(switches); }
};

/// Fills the whole view by prediction. No reach exceeds `max_support`.
void drift(std::span<const GasParticle> gas, const HydroSettings& hydro, const time::Clock& clock,
           float max_support, View& view);

}  // namespace starling::sph
