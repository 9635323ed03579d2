#include "physics/potentials/planar.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace starling::potentials {
namespace {

using std::numbers::pi;

double grown(double time, double growth_time) {
  return growth_time > 0 ? std::clamp(time / growth_time, 0.0, 1.0) : 1;
}

/// For x >= 0, without overflow.
double log_cosh(double x) { return x + std::log(0.5 + 0.5 * std::exp(-2 * x)); }

/// The library's tanh takes several times as long as its exp.
double quick_tanh(double x) { return std::abs(x) < 0.1 ? std::tanh(x) : 1 - 2 / (1 + std::exp(2 * x)); }

/// By three-point Gauss rules on equal panels.
template <class Function>
double integral(const Function& f, double from, double to) {
  constexpr int panels = 16;
  const double width = (to - from) / panels;
  const double side = width * std::sqrt(0.15);
  double sum = 0;
  for (int panel = 0; panel < panels; ++panel) {
    const double x = from + (panel + 0.5) * width;
    sum += 5 * f(x - side) + 8 * f(x) + 5 * f(x + side);
  }
  return sum * width / 18;
}

}  // namespace

Field Uniform::at(const Vec3d& position, double /*time*/) const {
  return {acceleration_, -dot(acceleration_, position)};
}

double Uniform::longest_step(const Vec3d& /*position*/, const Vec3d& /*velocity*/, double /*time*/) const {
  return unlimited;
}

Field SineWave::at(const Vec3d& position, double time) const {
  const double amplitude = amplitude_ * grown(time, growth_time_);
  const double phase = 2 * pi * position.x;
  return {{amplitude * std::sin(phase), 0, 0}, amplitude * std::cos(phase) / (2 * pi)};
}

double SineWave::longest_step(const Vec3d& /*position*/, const Vec3d& /*velocity*/, double /*time*/) const {
  return step_;
}

DiscPatch::DiscPatch(const Shape& shape, double growth, double step_share)
    : shape_(shape),
      far_pull_(2 * pi * shape.g_surface_density),
      dynamical_time_(std::sqrt(shape.height / shape.g_surface_density)),
      growth_time_(growth * dynamical_time_),
      step_share_(step_share) {}

double DiscPatch::taper(double distance) const {
  if (distance <= shape_.taper_begin) return 1;
  if (distance >= shape_.taper_end) return 0;
  return 0.5 + 0.5 * std::cos(pi * (distance - shape_.taper_begin) / (shape_.taper_end - shape_.taper_begin));
}

double DiscPatch::climb(double distance) const {
  const double height = shape_.height;
  const double begin = shape_.taper_begin;
  const double plain = height * log_cosh(std::min(distance, begin) / height);
  const double length = std::min(distance, shape_.taper_end) - begin;
  if (length <= 0) return plain;

  // The taper alone has a closed form. What the tanh takes from that dies out within a few heights.
  const double wavenumber = pi / (shape_.taper_end - begin);
  const double tapered = 0.5 * (length + std::sin(wavenumber * length) / wavenumber);
  const auto shortfall = [&](double x) { return (1 - quick_tanh(x / height)) * taper(x); };
  return plain + tapered - integral(shortfall, begin, begin + std::min(length, 12 * height));
}

Field DiscPatch::at(const Vec3d& position, double time) const {
  const double x = position.x - shape_.middle;
  const double pull = far_pull_ * grown(time, growth_time_);
  return {{-pull * quick_tanh(x / shape_.height) * taper(std::abs(x)), 0, 0}, pull * climb(std::abs(x))};
}

double DiscPatch::longest_step(const Vec3d& position, const Vec3d& velocity, double /*time*/) const {
  // The times in which speed, acceleration and jerk each carry a particle across one height.
  const double height = shape_.height;
  const double share = quick_tanh(std::abs(position.x - shape_.middle) / height);
  const double speed = std::abs(velocity.x);
  const double jerk = far_pull_ * (1 - share * share) * speed / height;
  const double rate = std::max({1 / dynamical_time_, speed / height, std::sqrt(far_pull_ * share / height)});
  return step_share_ / (jerk > height * rate * rate * rate ? std::cbrt(jerk / height) : rate);
}

}  // namespace starling::potentials
