#include "mesh/influence.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "mesh/cloud.hpp"
#include "mesh/interpolation.hpp"

namespace starling::mesh {
namespace {

using std::numbers::pi;

/// Shorter waves are left out, and so are their transforms. Aliasing errs a hundred times as much.
constexpr double least_gaussian = 1e-4;

/// The differences are blind to the shortest waves. Making up for that in full would spoil the potential.
constexpr float greatest_boost = 2;

/// Added to divisors. They vanish only where the dividend does, as for the mean.
constexpr float tiny = 1e-18F;

}  // namespace

Influence::Influence(const Slabs& slabs, double split_scale) {
  for (int index = 0; index < slabs.side(); ++index) {
    const double k = 2 * pi * slabs.frequency(index) / slabs.side();
    const double d = 2 * (near_difference * std::sin(k) + far_difference * std::sin(2 * k));
    const double gaussian = std::exp(-k * k * split_scale * split_scale);
    const double factor =
        gaussian * std::pow(window(cloud_order, k) / aliased_window_power(cloud_order, k), 2);
    factor_.push_back(gaussian < least_gaussian ? 0 : static_cast<float>(factor));
    if (!vanishes_at(index)) modes_ = std::max(modes_, slabs.frequency(index) + 1);
    k_k_.push_back(static_cast<float>(k * k));
    d_k_.push_back(static_cast<float>(d * k));
    d_d_.push_back(static_cast<float>(d * d));
  }
}

void Influence::apply(int y, std::span<Mode> sheet) const {
  const std::size_t side = factor_.size();
  const std::size_t line = sheet.size() / side;
  const auto strength = static_cast<float>(-4 * pi / std::pow(side, 3));
  for (std::size_t x = 0; x < side; ++x) {
    const float factor = strength * factor_[x] * factor_[y];
    const float k_k = k_k_[x] + k_k_[y] + tiny;
    const float d_k = d_k_[x] + d_k_[y];
    const float d_d = d_d_[x] + d_d_[y] + tiny;
    auto* parts = reinterpret_cast<float*>(&sheet[x * line]);
    for (std::size_t z = 0; z < std::min(line, side); ++z) {
      const float divisor = d_d + d_d_[z];
      const float dividend = std::min(d_k + d_k_[z], greatest_boost * divisor);
      const float gain = factor * factor_[z] * dividend / (divisor * (k_k + k_k_[z]));
      parts[2 * z] *= gain;
      parts[2 * z + 1] *= gain;
    }
  }
}

}  // namespace starling::mesh
