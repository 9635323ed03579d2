#include "mesh/influence.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/force_split.hpp"
#include "mesh/cloud.hpp"
#include "mesh/interpolation.hpp"

namespace starling::mesh {
namespace {

using std::numbers::pi;

/// Along each axis. Shorter waves are left out, and so are their transforms, which adds 3% to the error.
constexpr double highest_wavenumber = 0.78 * pi;

/// Entries of the table of shapes, for each unit of k times the cut.
constexpr double shape_resolution = 32;

/// The differences are blind to the shortest waves. Making up for that in full would spoil the potential.
constexpr float greatest_boost = 2;

/// Added to divisors. They vanish only where the dividend does, as for the mean.
constexpr float tiny = 1e-18F;

}  // namespace

double Band::integral() const {
  return 2 * pi / 3 * force_split::moment(2) * (cut * cut - outer_cut * outer_cut);
}

Influence::Influence(const Slabs& slabs, const Band& band)
    : mean_gain_(static_cast<float>(band.integral() / std::pow(slabs.side(), 3))),
      shapes_per_unit_(static_cast<float>(shape_resolution * std::max(band.cut, band.outer_cut))),
      shape_(static_cast<std::size_t>(std::numbers::sqrt3 * pi * shapes_per_unit_) + 2) {
  for (std::size_t i = 0; i < shape_.size(); ++i) {
    const double k = static_cast<double>(i) / shapes_per_unit_;
    const double outer = band.outer_cut > 0 ? force_split::transform(k * band.outer_cut) : 0;
    shape_[i] = static_cast<float>(force_split::transform(k * band.cut) - outer);
  }
  for (int index = 0; index < slabs.side(); ++index) {
    const double k = 2 * pi * slabs.frequency(index) / slabs.side();
    const double d = 2 * (near_difference * std::sin(k) + far_difference * std::sin(2 * k));
    const double factor = std::pow(window(cloud_order, k) / aliased_window_power(cloud_order, k), 2);
    factor_.push_back(std::abs(k) > highest_wavenumber ? 0 : static_cast<float>(factor));
    if (!vanishes_at(index)) modes_ = std::max(modes_, slabs.frequency(index) + 1);
    k_k_.push_back(static_cast<float>(k * k));
    d_k_.push_back(static_cast<float>(d * k));
    d_d_.push_back(static_cast<float>(d * d));
  }
}

void Influence::apply(int y, Slab columns, std::span<Mode> sheet) const {
  if (sheet.empty()) return;
  const std::size_t side = factor_.size();
  const std::size_t line = sheet.size() / side;
  const auto strength = static_cast<float>(-4 * pi / std::pow(side, 3));
  const std::size_t length = std::min(line, side - columns.begin);
  const float *factor_z = &factor_[columns.begin], *k_k_z = &k_k_[columns.begin],
              *d_k_z = &d_k_[columns.begin], *d_d_z = &d_d_[columns.begin];
  const Mode mean = sheet[0];
  std::vector<float> shapes(length);
  for (std::size_t x = 0; x < side; ++x) {
    const float factor = strength * factor_[x] * factor_[y];
    const float k_k = k_k_[x] + k_k_[y] + tiny;
    const float d_k = d_k_[x] + d_k_[y];
    const float d_d = d_d_[x] + d_d_[y] + tiny;
    for (std::size_t z = 0; factor != 0 && z < length; ++z) {
      const float place = std::sqrt(k_k + k_k_z[z]) * shapes_per_unit_;
      const auto below = static_cast<int>(place);
      shapes[z] = shape_[below] + (place - static_cast<float>(below)) * (shape_[below + 1] - shape_[below]);
    }
    auto* parts = reinterpret_cast<float*>(&sheet[x * line]);
    for (std::size_t z = 0; z < length; ++z) {
      const float divisor = d_d + d_d_z[z];
      const float dividend = std::min(d_k + d_k_z[z], greatest_boost * divisor);
      const float gain = factor * factor_z[z] * shapes[z] * dividend / (divisor * (k_k + k_k_z[z]));
      parts[2 * z] *= gain;
      parts[2 * z + 1] *= gain;
    }
  }
  if (y == 0 && columns.begin == 0) sheet[0] = mean * mean_gain_;
}

}  // namespace starling::mesh
