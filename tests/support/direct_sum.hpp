#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "base/physics.hpp"
#include "particles/particles.hpp"

namespace starling::test {

struct ExactField {
  std::uint64_t id;
  Vec3d acceleration;
  double potential;
};

/// The Wendland C2 softened field at each particle in bin 0, after all have moved straight on for `time`.
inline std::vector<ExactField> direct_sum(const GravitySettings& settings,
                                          const std::vector<Particles>& cells, double time = 0) {
  struct Point {
    const Body* body;
    Vec3d position;
    double support;
  };
  std::vector<Point> points;
  for (const Particles& cell : cells) {
    for (std::size_t i = 0; i < cell.size(); ++i) {
      points.push_back({&cell[i], cell[i].position + time * cell[i].velocity.as<double>(),
                        3.0 * (i < cell.gas().size() ? settings.gas_softening : settings.dark_softening)});
    }
  }
  std::vector<ExactField> fields;
  for (const Point& sink : points) {
    if (sink.body->bin != 0) continue;
    ExactField field{sink.body->id, {}, 0};
    for (const Point& source : points) {
      if (&source == &sink) continue;
      const Vec3d offset = source.position - sink.position;
      const double r = norm(offset), support = std::max(sink.support, source.support), q = r / support;
      const double gm = settings.newton * source.body->mass;
      if (q >= 1) {
        field.potential -= gm / r;
        field.acceleration += offset * (gm / (r * r * r));
        continue;
      }
      const auto p = [q](int n) { return std::pow(q, n); };
      field.potential += gm / support * (3 * p(7) - 15 * p(6) + 28 * p(5) - 21 * p(4) + 7 * p(2) - 3);
      field.acceleration +=
          offset * (gm / std::pow(support, 3) * (21 * p(5) - 90 * p(4) + 140 * p(3) - 84 * p(2) + 14));
    }
    fields.push_back(field);
  }
  return fields;
}

/// Relative errors. NaN counts as infinite.
struct FieldErrors {
  double median, p99, worst;  ///< Of the accelerations.
  double worst_potential;
};

FieldErrors errors_of(const auto& found_by_id, const std::vector<ExactField>& exact) {
  const auto size = [](double error) {
    return std::isnan(error) ? std::numeric_limits<double>::infinity() : std::abs(error);
  };
  std::vector<double> errors;
  errors.reserve(exact.size());
  double potential = 0;
  for (const ExactField& field : exact) {
    const auto& found = found_by_id[field.id];
    errors.push_back(
        size(norm(found.acceleration.template as<double>() - field.acceleration) / norm(field.acceleration)));
    potential = std::max(potential, size(found.potential / field.potential - 1));
  }
  std::ranges::sort(errors);
  return {errors.at(errors.size() / 2), errors[errors.size() * 99 / 100], errors.back(), potential};
}

}  // namespace starling::test
