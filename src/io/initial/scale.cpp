#include "io/initial/scale.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace starling::io {
namespace {

/// Of the values that are above 0. It is 0 if none is.
double median_of(std::span<const SampledParticle> sample, const auto& value_of) {
  std::vector<double> values;
  for (const SampledParticle& particle : sample) {
    if (const double value = value_of(particle); value > 0 && std::isfinite(value)) values.push_back(value);
  }
  if (values.empty()) return 0;
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

}  // namespace

WorkingUnits choose_working_units(std::span<const SampledParticle> sample, const InitialForm& form,
                                  const RunInfo& run) {
  Vec3d centre;
  for (int axis = 0; axis < run.simulation_box.dimension; ++axis) {
    std::vector<double> along;
    for (const SampledParticle& particle : sample) along.push_back(particle.position[axis]);
    std::ranges::nth_element(along, along.begin() + std::ssize(along) / 2);
    centre[axis] = along[along.size() / 2];
  }
  double length = median_of(sample, [&](const SampledParticle& p) { return norm(p.position - centre); });
  if (length == 0) length = run.simulation_box.size.x;
  double mass = 0;
  for (const SampledParticle& particle : sample) mass += particle.mass;

  double energy = median_of(sample, [](const SampledParticle& p) { return p.energy; });
  if (form.entropy)
    energy *= std::pow(mass / std::pow(length, run.simulation_box.dimension), run.hydro->gamma - 1);
  const double speed = std::max({median_of(sample, [](const SampledParticle& p) { return norm(p.velocity); }),
                                 std::sqrt(energy), run.gravity ? std::sqrt(run.newton * mass / length) : 0});

  // Particles that start at rest, or nearly, may yet cross the system within the run.
  const double duration = run.cosmology ? 1 / run.cosmology->hubble : run.time.end - run.time.begin;
  const double time = std::min(length / speed, 4096 * duration);

  // Without any mass, the unit only has to keep G in range.
  if (mass == 0) mass = run.gravity ? length * std::pow(length / time, 2) / run.newton : 1;
  return {WorkingUnits::near(mass), WorkingUnits::near(length), WorkingUnits::near(time)};
}

}  // namespace starling::io
