#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "galaxies/chemistry.hpp"
#include "galaxies/cooling/model.hpp"
#include "galaxies/tables.hpp"

// What the two kinds of cooling tables share.
namespace starling::galaxies {

/// Tables hold rates in this unit, so that they fit single precision.
inline constexpr double rate_unit = 1e-22;

/// The nodes of a table around a point, with their weights.
class Corners {
 public:
  struct Corner {
    const float* values;
    float weight;
  };

  void add(const float* values, double weight) {
    if (weight > 0) corners_[count_++] = {values, static_cast<float>(weight)};
  }

  /// Adds the two ends of an interval along one more axis, on which nodes are `stride` floats apart.
  [[nodiscard]] Corners along(const Place& place, std::size_t stride) const {
    Corners finer;
    for (const auto& [values, weight] : all()) {
      finer.add(values + place.index * stride, weight * place.weight(0));
      finer.add(values + (place.index + 1) * stride, weight * place.weight(1));
    }
    return finer;
  }

  /// Of one channel, between two nodes of one more axis.
  [[nodiscard]] double interpolate(const Place& place, std::size_t stride = 1,
                                   std::size_t channel = 0) const {
    float low = 0, high = 0;
    for (const auto& [values, weight] : all()) {
      low += weight * values[place.index * stride + channel];
      high += weight * values[(place.index + 1) * stride + channel];
    }
    return low + place.share * (high - low);
  }

  [[nodiscard]] std::span<const Corner> all() const { return {corners_.data(), count_}; }

 private:
  std::array<Corner, 16> corners_;
  std::size_t count_ = 0;
};

/// Interpolates a node's channels, one in each lane, and returns two weighted sums of them or, if they
/// `are_logarithms`, of their powers of ten. There are as many channels as weights: a multiple of 16.
std::array<float, 2> sum_channels(const Corners& corners, std::span<const float> first,
                                  std::span<const float> second, bool are_logarithms);

/// The tables of the one or two redshifts in use. Others are freed.
template <class Slab>
class RedshiftPair {
 public:
  /// `load(index)` gives a Slab.
  void move_to(const Place& place, const auto& load) {
    std::array<Held, 2> earlier = std::exchange(held_, {});
    for (std::size_t end = 0; end < 2; ++end) {
      const auto kept = std::ranges::find(earlier, place.index + end, &Held::index);
      if (kept != earlier.end()) held_.at(end) = std::move(*kept);
    }
    earlier = {};
    for (std::size_t end = 0; end < 2; ++end) {
      if (place.weight(end) > 0 && held_.at(end).index != place.index + end)
        held_.at(end) = {place.index + end, load(place.index + end)};
    }
    place_ = place;
  }

  [[nodiscard]] Corners corners(std::vector<float> Slab::* table) const {
    Corners both;
    for (std::size_t end = 0; end < 2; ++end) both.add((held_[end].slab.*table).data(), place_.weight(end));
    return both;
  }

 private:
  struct Held {
    std::size_t index = ~std::size_t{0};
    Slab slab{};
  };

  std::array<Held, 2> held_{};
  Place place_;
};

/// The tables' metals, in their order. Sulphur and calcium follow silicon.
inline constexpr std::array table_metals{carbon,  nitrogen, oxygen,  neon, magnesium,
                                         silicon, silicon,  silicon, iron};
inline constexpr std::size_t sulphur_among_metals = 6, calcium_among_metals = 7;

inline double hydrogen_density(const GasSample& gas) {
  constexpr float least_fraction = 1e-6F;
  return gas.density * std::max(gas.fractions[hydrogen], least_fraction) / constants::proton_mass.in_cgs;
}

/// Compton cooling by the microwave background, over n_H^2, for so many electrons to each hydrogen atom.
inline double compton_rate(double redshift, double temperature, double electrons, double atoms) {
  constexpr double coefficient = 1.0178085e-37;  // 4 sigma_T a k / (m_e c).
  const double background = constants::cmb_temperature.in_cgs * (1 + redshift),
               squared = background * background;
  return coefficient * squared * squared * (temperature - background) * electrons / atoms;
}

/// The energy at the end of a step in which `change(u)` would be gained at a constant u. A small change is
/// taken as it is at the start. Otherwise this solves backward Euler's equation for the nearest root.
double integrate_cooling(const CoolingModel::Step& step, const auto& change) {
  constexpr double most_explicit = 0.05, bracket_factor = 1.5, tolerance = 1e-6;
  constexpr int most_tries = 150;
  const double start = step.uncooled, first = change(start);
  if (std::abs(first) < most_explicit * start) return std::max(start + first, step.floor);
  const bool cools = first < 0;
  const auto excess = [&](double u) { return u - start - change(u); };

  double near = start, at_near = -first, far = start, at_far = at_near;
  for (int tries = 0; (at_far > 0) == cools && tries < most_tries; ++tries) {
    if (cools && far <= step.floor) return step.floor;
    near = far;
    at_near = at_far;
    far = cools ? std::max(far / bracket_factor, step.floor) : far * bracket_factor;
    at_far = excess(far);
  }
  // False position, with the Illinois rule.
  for (int tries = 0; std::abs(far - near) > tolerance * far && at_far != at_near && tries < most_tries;
       ++tries) {
    const double guess = far - at_far * (far - near) / (at_far - at_near), at_guess = excess(guess);
    const bool is_close = std::abs(guess - far) < tolerance * far || std::abs(at_guess) < tolerance * guess;
    if ((at_guess > 0) != (at_far > 0)) {
      near = far;
      at_near = at_far;
    } else {
      at_near /= 2;
    }
    far = guess;
    at_far = at_guess;
    if (is_close) break;
  }
  return std::max(far, step.floor);
}

}  // namespace starling::galaxies
