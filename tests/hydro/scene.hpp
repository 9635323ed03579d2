#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/physics.hpp"
#include "particles/particles.hpp"
#include "physics/hydro/settings.hpp"

namespace starling::test {

inline const sph::Scheme* scheme_named(std::string_view name) {
  return *std::ranges::find(sph::schemes(), name, &sph::Scheme::name);
}

/// Gas at one step of a run of unit length. The moment is the end of the first step of `active_bin`, so the
/// lower bins end a step too, and the higher ones are within their first.
struct Scene {
  static constexpr Bin active_bin = 47;

  HydroSettings hydro;
  SimulationBox simulation_box;
  std::vector<GasParticle> gas;  ///< An ID is the place in this list.
  float max_support = 0;
  bool spares_memory = false, waits_long = false;

  static double elapsed(const Body& body) { return std::exp2(std::min(body.bin, active_bin) - 56); }
  static double length(const Body& body) { return std::exp2(body.bin - 56); }
  static bool is_active(const Body& body) { return body.bin <= active_bin; }

  /// Stands in for the time-step criteria.
  static Bin wished_bin(const Body& body) {
    return static_cast<Bin>(std::min({body.id % 23 == 0 ? 41 : body.bin + 1, int{active_bin}}));
  }
};

/// What the loops find for a particle. An inactive one has its predicted state and no rates.
struct Outcome {
  double support = 0, density = 0, energy = 0, balsara = 0, viscosity = 0, conduction = 0;
  double divergence = 0, laplacian = 0, signal_speed = 0, heating = 0, h_rate = 0;
  Vec3d acceleration;
  int bin = 0;        ///< After the neighbour rule.
  int woken_bin = 0;  ///< After the wake-up calls as well.

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

}  // namespace starling::test
