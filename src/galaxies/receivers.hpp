#pragma once

#include <vector>

#include "galaxies/context.hpp"

namespace starling::galaxies {

/// How a star or a black hole picks the gas that it heats: Chaikin et al. (2022).
enum class Receivers : std::uint8_t { nearest, thinnest, random, isotropic };

inline constexpr const char* receivers_meaning =
    "Which gas is heated: `MinimumDistance`, `MinimumDensity`, `Random` or `Isotropic`";

inline Receivers read_receivers(const SectionKeys& keys, std::string_view name) {
  return keys.choice<Receivers>(name, {"MinimumDistance", "MinimumDensity", "Random", "Isotropic"});
}

/// The places among the `gas` of `count` receivers, which must not be more than there are. Isotropic rays may
/// pick one several times.
std::vector<std::size_t> pick_receivers(Receivers rule, const StellarRef& source,
                                        std::span<const engine::Neighbour> gas, std::size_t count);

/// How many of so many tries succeed.
std::size_t draw_binomial(const StellarRef& source, std::size_t tries, double probability);

/// Another for each `number`.
Vec3d draw_direction(const StellarRef& source, std::uint64_t number);

/// Uniform in [0, 1), for a pair of particles. It differs for each `purpose`, which is below 8.
double draw_for_pair(const StellarRef& source, const engine::Neighbour& other, std::uint64_t purpose);

}  // namespace starling::galaxies
