#include "galaxies/receivers.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/random.hpp"

namespace starling::galaxies {

using engine::Neighbour;

std::size_t draw_binomial(const StellarRef& source, std::size_t tries, double probability) {
  std::size_t successes = 0;
  for (std::size_t k = 0; k < tries; ++k) successes += source.random(3 * k) < probability ? 1 : 0;
  return successes;
}

Vec3d draw_direction(const StellarRef& source, std::uint64_t number) {
  const double z = 2 * source.random(3 * number + 1) - 1,
               angle = 2 * std::numbers::pi * source.random(3 * number + 2);
  return {std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z};
}

double draw_for_pair(const StellarRef& source, const Neighbour& other, std::uint64_t purpose) {
  return source.random(mix_bits(other.id) + purpose);
}

std::vector<std::size_t> pick_receivers(Receivers rule, const StellarRef& source,
                                        std::span<const Neighbour> gas, std::size_t count) {
  std::vector<std::size_t> places(rule == Receivers::isotropic ? count : gas.size());
  if (rule == Receivers::isotropic) {
    for (std::size_t ray = 0; ray < count; ++ray) {
      const auto cosine = [direction = draw_direction(source, ray)](const Neighbour& one) {
        return one.distance > 0 ? dot(one.offset, direction) / one.distance : 0;
      };
      places[ray] = std::ranges::max_element(gas, {}, cosine) - gas.begin();
    }
    return places;
  }
  const auto rank = [&](std::size_t i) {
    if (rule == Receivers::random) return std::pair(draw_for_pair(source, gas[i], 0), i);
    return std::pair(rule == Receivers::nearest ? gas[i].distance : gas[i].density, i);
  };
  std::iota(places.begin(), places.end(), 0);
  std::ranges::partial_sort(places, places.begin() + static_cast<std::ptrdiff_t>(count), {}, rank);
  places.resize(count);
  return places;
}

}  // namespace starling::galaxies
