#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "base/vec3.hpp"
#include "particles/table.hpp"

namespace starling {

/// Index of a power-of-two step length on the timeline. Bin 0 means that no step has been chosen yet.
using Bin = std::uint8_t;

/// The numbers are those of SWIFT's files. A removed particle has no mass, and the next rebuild drops it.
enum class Type : std::uint8_t {
  gas = 0,
  dark_matter = 1,
  background = 2,
  star = 4,
  black_hole = 5,
  removed = 255
};

/// A particle as it was at the start of its current step. Any later state is predicted from this one and
/// never stored, so it cannot depend on when, or on which rank, somebody looked.
///
/// Kernels load four neighbouring floats at a time, so the order of the members matters.
struct Body {
  static constexpr std::size_t species = 1;
  static constexpr const char* species_name = "Collisionless";

  Vec3d position;
  std::uint64_t id = 0;
  Vec3f velocity;  ///< a^2 dx/dt, for comoving x.
  Vec3f gravity;   ///< The whole acceleration.
  float mass = 0;
  float potential = 0;  ///< Without that of an external field.
  Bin bin = 0;
  Type type = Type::dark_matter;  ///< Not read for gas.
  Bin last_bin = 0;  ///< Only from its kick to the end of that step, which may have to be repeated.

  /// What a checkpoint holds: `visit(name, stored, member)` gets a value of the column's type. The names and
  /// the types are the format.
  static void list_members(const auto& visit) {
    list_shared_members(visit);
    visit("Types", std::uint8_t{}, &Body::type);
  }

  static void list_shared_members(const auto& visit) {
    visit("ParticleIDs", std::uint64_t{}, &Body::id);
    visit("Coordinates", Vec3d{}, &Body::position);
    visit("Velocities", Vec3f{}, &Body::velocity);
    visit("Masses", float{}, &Body::mass);
    visit("GravityAccelerations", Vec3f{}, &Body::gravity);
    visit("Potentials", float{}, &Body::potential);
    visit("TimeBins", std::uint8_t{}, &Body::bin);
  }
};

/// A star or a black hole, in a run whose modules evolve those. They are apart from the dark matter so that
/// it need not carry their fields.
struct Stellar : Body {
  static constexpr std::size_t species = 2;
  static constexpr const char* species_name = "Stellar";
};

struct GasParticle : Body {
  static constexpr std::size_t species = 0;
  static constexpr const char* species_name = "Gas";

  Vec3f acceleration;  ///< From pressure and viscosity.
  float h = 0;         ///< Smoothing length.
  float h_rate = 0;    ///< d ln h / dt.
  float energy = 0;    ///< Thermal energy per mass, or the entropy P / rho^gamma in schemes that evolve it.
  float energy_rate = 0;
  float density = 0;
  float grad_h = 0;   ///< The scheme's correction for a varying h.
  float balsara = 0;  ///< 0 in pure shear, 1 in pure compression.
  float viscosity = 0;
  float auxiliary = 0;   ///< The scheme says what it holds.
  float divergence = 0;  ///< Of the velocity.
  float divergence_rate = 0;
  float laplacian = 0;  ///< Of the thermal energy.

  static void list_members(const auto& visit) {
    list_shared_members(visit);
    visit("HydroAccelerations", Vec3f{}, &GasParticle::acceleration);
    visit("SmoothingLengths", float{}, &GasParticle::h);
    visit("SmoothingLengthRates", float{}, &GasParticle::h_rate);
    visit("Energies", float{}, &GasParticle::energy);
    visit("EnergyRates", float{}, &GasParticle::energy_rate);
    visit("Densities", float{}, &GasParticle::density);
    visit("GradHTerms", float{}, &GasParticle::grad_h);
    visit("BalsaraFactors", float{}, &GasParticle::balsara);
    visit("Viscosities", float{}, &GasParticle::viscosity);
    visit("Conductions", float{}, &GasParticle::auxiliary);
    visit("Divergences", float{}, &GasParticle::divergence);
    visit("DivergenceRates", float{}, &GasParticle::divergence_rate);
    visit("EnergyLaplacians", float{}, &GasParticle::laplacian);
  }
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

/// The list of species. Whatever sorts, moves or saves particles loops over it.
template <template <class> class Of>
using SpeciesList = std::tuple<Of<GasParticle>, Of<Body>, Of<Stellar>>;

inline constexpr std::size_t species_count = std::tuple_size_v<SpeciesList<std::type_identity>>;

template <template <class> class Of>
struct BySpecies {
  SpeciesList<Of> species{};

  auto& gas() { return std::get<GasParticle::species>(species); }
  [[nodiscard]] const auto& gas() const { return std::get<GasParticle::species>(species); }

  /// Dark matter, and stars that no module evolves.
  auto& collisionless() { return std::get<Body::species>(species); }
  [[nodiscard]] const auto& collisionless() const { return std::get<Body::species>(species); }

  auto& stellar() { return std::get<Stellar::species>(species); }
  [[nodiscard]] const auto& stellar() const { return std::get<Stellar::species>(species); }

  [[nodiscard]] std::size_t size() const {
    return std::apply([](const auto&... each) { return (each.size() + ...); }, species);
  }
};

/// Calls `visit` with the first species of all the `sets`, then with the second, and so on.
template <std::size_t number = 0, class Visit, class... Sets>
[[gnu::always_inline]] inline void for_each_species(const Visit& visit, Sets&... sets) {
  visit(std::get<number>(sets.species)...);
  if constexpr (number + 1 < species_count) for_each_species<number + 1>(visit, sets...);
}

/// Calls `visit` with each table but the gas's.
template <class Set, class Visit>
[[gnu::always_inline]] inline void for_each_without_pressure(Set& set, const Visit& visit) {
  visit(set.collisionless());
  visit(set.stellar());
}

/// They are numbered through the species in turn.
struct Particles : BySpecies<Table> {
  Body& operator[](std::size_t i) { return find(*this, i); }
  const Body& operator[](std::size_t i) const { return find(*this, i); }

  /// In that order, each as its own type.
  template <class Visit>
  void for_each(const Visit& visit) const {
    const auto visit_all = [&](const auto& table) {
      for (const auto& particle : table) {
        prefetch_ahead(particle);
        visit(particle);
      }
    };
    for_each_species(visit_all, *this);
  }

 private:
  template <std::size_t number = 0, class Self>
  static std::conditional_t<std::is_const_v<Self>, const Body&, Body&> find(Self& self, std::size_t i) {
    auto& table = std::get<number>(self.species);
    if constexpr (number + 1 < species_count) {
      if (i >= table.size()) return find<number + 1>(self, i - table.size());
    }
    return table[i];
  }
};

}  // namespace starling
