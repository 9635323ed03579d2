#pragma once

#include <cmath>
#include <numbers>
#include <string_view>
#include <vector>

#include "starling/coulomb.hpp"
#include "support/random.hpp"

// Sets of charges, and their exact fields.
namespace starling::test {

struct Charges {
  std::vector<double> positions, values;

  void add(const Vec3d& position, double charge) {
    positions.insert(positions.end(), {position.x, position.y, position.z});
    values.push_back(charge);
  }
  [[nodiscard]] std::size_t size() const { return values.size(); }
  Vec3d operator[](std::size_t i) const {
    return {positions[3 * i], positions[3 * i + 1], positions[3 * i + 2]};
  }
};

/// side^3 charges in about the unit cube. Both signs alternate on a lattice or a chain, and are otherwise
/// random.
inline Charges make_charges(std::string_view kind, int side, bool both_signs, std::uint64_t seed = 1) {
  Random random(seed);
  Charges charges;
  const int count = side * side * side;
  for (int i = 0; i < count; ++i) {
    const Vec3<int> site{i % side, i / side % side, i / (side * side)};
    const double charge = random.real(both_signs ? -1 : 0, 1);
    const auto alternate = [&](int n) { return both_signs && n % 2 == 1 ? -1 : 1; };
    if (kind == "uniform") charges.add(random.in_box({1, 1, 1}), charge);
    if (kind == "plummer")
      charges.add(random.on_sphere(1 / std::sqrt(std::pow(random.real(0, 0.985), -2.0 / 3) - 1)), charge);
    if (kind == "surface") charges.add(random.on_sphere(0.5), charge);
    if (kind == "line") charges.add(random.real() * Vec3d{1, 0.5, 0.3}, charge);
    if (kind == "chain") charges.add({0, 0, static_cast<double>(i) / count}, alternate(i));
    if (kind == "lattice") charges.add(site.as<double>() * (1.0 / side), alternate(site.x + site.y + site.z));
  }
  return charges;
}

struct Solution {
  std::vector<double> potential, field, force;
  double energy = 0;

  explicit Solution(std::size_t count) : potential(count), field(3 * count), force(3 * count) {}
  Solution(const Charges& charges, const Coulomb::Options& options) : Solution(charges.size()) {
    energy = Coulomb(options).solve(charges.positions, charges.values, {potential, field, force});
  }

  void add(std::size_t i, double more_potential, const Vec3d& more_field) {
    potential[i] += more_potential;
    for (int axis = 0; axis < 3; ++axis) field[3 * i + axis] += more_field[axis];
  }
  bool operator==(const Solution&) const = default;
};

inline double relative_error(const std::vector<double>& found, const std::vector<double>& exact) {
  double error = 0, size = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    error += (found[i] - exact[i]) * (found[i] - exact[i]);
    size += exact[i] * exact[i];
  }
  return std::sqrt(error / size);
}

inline Solution direct_sum(const Charges& charges) {
  Solution exact(charges.size());
  for (std::size_t i = 0; i < charges.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const Vec3d d = charges[i] - charges[j];
      const double inverse = 1 / norm(d);
      const Vec3d unit = d * (inverse * inverse * inverse);
      exact.add(i, charges.values[j] * inverse, charges.values[j] * unit);
      exact.add(j, charges.values[i] * inverse, -charges.values[i] * unit);
    }
  }
  return exact;
}

/// In the unit cube. Only the nearest image counts in the sum over pairs.
inline Solution ewald_sum(const Charges& charges) {
  using std::numbers::pi;
  constexpr double split = 11.5;
  constexpr int waves = 21;
  Solution exact(charges.size());
  for (std::size_t i = 0; i < charges.size(); ++i) {
    for (std::size_t j = 0; j < charges.size(); ++j) {
      Vec3d d = charges[i] - charges[j];
      d -= Vec3d{std::round(d.x), std::round(d.y), std::round(d.z)};
      const double r = norm(d), q = charges.values[j],
                   gauss = 2 * split / std::sqrt(pi) * std::exp(-split * split * r * r);
      exact.add(i, -q * pi / (split * split) - (i == j ? q * gauss : 0), {});
      if (i != j)
        exact.add(i, q * std::erfc(split * r) / r, q * (std::erfc(split * r) / r + gauss) / (r * r) * d);
    }
  }
  std::vector<double> cos(charges.size()), sin(charges.size());
  constexpr int across = 2 * waves + 1;
  for (int n = 0; n < across * across * across / 2; ++n) {  // Each stands for its opposite too.
    const Vec3d k =
        2 * pi *
        (Vec3<int>{n / (across * across), n / across % across, n % across} - Vec3<int>::all(waves))
            .as<double>();
    if (norm(k) > 2 * pi * waves) continue;
    double real = 0, imaginary = 0;
    for (std::size_t i = 0; i < charges.size(); ++i) {
      real += charges.values[i] * (cos[i] = std::cos(dot(k, charges[i])));
      imaginary += charges.values[i] * (sin[i] = std::sin(dot(k, charges[i])));
    }
    const double weight = 8 * pi * std::exp(-dot(k, k) / (4 * split * split)) / dot(k, k);
    for (std::size_t i = 0; i < charges.size(); ++i) {
      exact.add(i, weight * (real * cos[i] + imaginary * sin[i]),
                weight * (real * sin[i] - imaginary * cos[i]) * k);
    }
  }
  return exact;
}

}  // namespace starling::test
