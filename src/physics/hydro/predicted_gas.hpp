#pragma once

#include <array>
#include <span>
#include <utility>

#include "particles/particles.hpp"
#include "physics/hydro/settings.hpp"
#include "simd/buffer.hpp"
#include "space/points.hpp"
#include "time/leapfrog.hpp"

namespace starling::sph {

struct alignas(16) Motion {
  Vec3f velocity;
  float mass;
};

/// What a density loop may read of its neighbours, all as predicted.
struct alignas(16) GradientRecord {
  float volume, energy, sound_speed;
  float viscosity;  ///< Or the material, where there are any.
};

/// For any gas, `energy` is P / ((gamma - 1) rho). Of a smoothed pressure only the sound speed tells.
struct alignas(16) Thermal {
  float density, energy, sound_speed, bin;
};

struct alignas(16) Switches {
  float grad_h, balsara, viscosity, auxiliary;
};

/// What a gradient loop finds for each particle takes so many records. A particle keeps them at the start of
/// its row.
inline constexpr std::size_t extra_records = 9;

/// A particle's values that are to be smoothed, times its mass, and then that mass.
using Carried = std::array<float, 12>;

/// A cell's gas at the time of a step, as its neighbours see it. Each of the parts is complete after
/// a different phase, does not change, and is sent to other ranks then.
struct PredictedGas {
  // After the drift.
  space::Points points;
  simd::Buffer<Motion> motion;
  simd::Buffer<GradientRecord> gradient;  ///< In a scheme that reads it.
  simd::Buffer<Carried> carried;          ///< In a run that smooths any values.

  // After the density.
  simd::Buffer<Thermal> thermal;
  simd::Buffer<Switches> switches;
  simd::Buffer<float> support;
  space::Box outgrown;  ///< Covers the kernels that grew past their reach: lists made there may lack them.
  float growth = 1;     ///< The largest support over reach, and at least 1.

  // After the gradient loop, in a scheme that has one.
  simd::Buffer<simd::Quad> extras;  ///< `extra_records` for each particle.

  void take_drift_part(PredictedGas&& other) {
    points = std::move(other.points);
    motion = std::move(other.motion);
    gradient = std::move(other.gradient);
    carried = std::move(other.carried);
  }

  void drift_part(auto& archive) {
    archive(points.count, points.position.x, points.position.y, points.position.z, points.reach, points.whole,
            points.chunks, motion, gradient, carried);
  }
  void density_part(auto& archive) { archive(thermal, switches, support, outgrown, growth); }
  void gradient_part(auto& archive) { archive(extras); }
};

/// Predicts all of a cell's gas. No reach exceeds `max_support`.
void drift(std::span<const GasParticle> gas, const HydroSettings& hydro, const time::Clock& clock,
           float max_support, PredictedGas& predicted, RowsView rows = {});

/// Enters a state of the equation of state in the record.
inline void take_state(const HydroSettings& hydro, const eos::State& state, Thermal& thermal) {
  if (hydro.scheme->smoothed_energy == nullptr)
    thermal.energy = state.pressure_over_density / (hydro.gamma - 1);
  thermal.sound_speed = state.sound_speed;
}

}  // namespace starling::sph
