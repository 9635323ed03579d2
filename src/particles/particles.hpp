#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/vec3.hpp"

namespace starling {

/// Index of a power-of-two step length on the timeline. Bin 0 means that no step has been chosen yet.
using Bin = std::uint8_t;

/// The numbers are those of SWIFT's files.
enum class Type : std::uint8_t { gas = 0, dark_matter = 1, background = 2, star = 4 };

/// A particle as it was at the start of its current step. Any later state is predicted from this one and
/// never stored, so it cannot depend on when, or on which rank, somebody looked.
///
/// Kernels load four neighbouring floats at a time, so the order of the members matters.
struct Body {
  Vec3d position;
  std::uint64_t id = 0;
  Vec3f velocity;  ///< a^2 dx/dt, for comoving x.
  Vec3f gravity;   ///< The whole acceleration.
  float mass = 0;
  float potential = 0;  ///< Without that of an external field.
  Bin bin = 0;
  Type type = Type::dark_matter;  ///< Not read for gas.
  Bin last_bin = 0;  ///< Only from its kick to the end of that step, which may have to be repeated.
};

struct GasParticle : Body {
  Vec3f acceleration;  ///< From pressure and viscosity.
  float h = 0;         ///< Smoothing length.
  float h_rate = 0;    ///< d ln h / dt.
  float energy = 0;    ///< Thermal energy per mass, or the entropy P / rho^gamma in schemes that evolve it.
  float energy_rate = 0;
  float density = 0;
  float grad_h = 0;   ///< The scheme's correction for a varying h.
  float balsara = 0;  ///< 0 in pure shear, 1 in pure compression.
  float viscosity = 0;
  float conduction = 0;
  float divergence = 0;  ///< Of the velocity.
  float divergence_rate = 0;
  float laplacian = 0;  ///< Of the thermal energy.
};

template <class Particle>
[[gnu::always_inline]] inline void prefetch(const Particle& particle, std::size_t bytes_ahead = 0) {
  constexpr std::size_t cache_line = 64;
  for (std::size_t offset = 0; offset < sizeof(Particle); offset += cache_line)
    __builtin_prefetch(reinterpret_cast<const char*>(&particle) + bytes_ahead + offset);
}

/// For a loop over particles that have left the cache. The processor's own prefetching stops at each page.
template <class Particle>
[[gnu::always_inline]] inline void prefetch_ahead(const Particle& particle) {
  prefetch(particle, 4096);
}

/// Where the gas of the initial conditions holds something else than its members' names say.
struct InitialForm {
  bool entropy = false;            ///< `energy` is P / rho^gamma, whatever the scheme evolves.
  bool limited_viscosity = false;  ///< `viscosity` includes the Balsara factor.
};

struct Particles {
  std::vector<GasParticle> gas;
  std::vector<Body> collisionless;  ///< All that is collisionless, stars included.

  /// Gas comes first, then dark matter.
  [[nodiscard]] std::size_t size() const { return gas.size() + collisionless.size(); }
  Body& operator[](std::size_t i) { return i < gas.size() ? gas[i] : collisionless[i - gas.size()]; }
  const Body& operator[](std::size_t i) const {
    return i < gas.size() ? gas[i] : collisionless[i - gas.size()];
  }

  /// In that order, each as its own type.
  template <class Visit>
  void for_each(const Visit& visit) const {
    const auto visit_all = [&](const auto& species) {
      for (const auto& particle : species) {
        prefetch_ahead(particle);
        visit(particle);
      }
    };
    visit_all(gas);
    visit_all(collisionless);
  }
};

}  // namespace starling
