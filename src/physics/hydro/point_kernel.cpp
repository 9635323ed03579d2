#include "physics/hydro/point_kernel.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace starling::sph {
namespace {

constexpr double unit_weight = 0x1p32;

// The supports with 24 significant bits, numbered from 0 upward.
constexpr unsigned spare_bits = 29;
std::uint64_t rung_below(double support) { return std::bit_cast<std::uint64_t>(support) >> spare_bits; }
double support_at(std::uint64_t rung) { return std::bit_cast<double>(rung << spare_bits); }

}  // namespace

double PointKernel::shape(double q) const {
  double sum = 0;
  for (const auto& [knot, weight] : kernel_.pieces) {
    if (q >= knot) break;
    double term = weight;
    for (int n = 0; n < kernel_.power; ++n) term *= knot - q;
    sum += term;
  }
  const auto& c = kernel_.polynomial;
  return sum * (c[0] + q * (c[1] + q * (c[2] + q * c[3])));
}

PointKernel::PointKernel(const Kernel& kernel, float eta)
    : kernel_(kernel), wanted_(static_cast<std::uint64_t>(unit_weight * kernel.wanted_weight(eta))) {}

std::uint64_t PointKernel::weight(std::span<const double> distances, double support) const {
  std::uint64_t sum = 0;
  for (const double r : distances) {
    if (r <= support) sum += static_cast<std::uint64_t>(unit_weight * shape(r > 0 ? r / support : 0));
  }
  return sum;
}

// False position with the Illinois rule, then bisection if that is slow. The root of the weight grows
// about as the support does.
double PointKernel::solve(std::span<const double> distances, double limit, double tolerance) const {
  constexpr int most_interpolations = 16;
  const auto excess = [&](std::uint64_t sum) {
    return std::pow(static_cast<double>(sum) / static_cast<double>(wanted_), 1.0 / kernel_.dimension) - 1;
  };
  std::uint64_t low = 0, high = rung_below(limit);
  const std::uint64_t least = weight(distances, 0), most = weight(distances, support_at(high));
  if (least >= wanted_) return 0;
  if (most < wanted_) return support_at(high);

  double below = excess(least), above = excess(most);
  bool was_enough = true;
  for (int tries = 0; high - low > 1; ++tries) {
    std::uint64_t rung = low + (high - low) / 2;
    if (tries < most_interpolations) {
      const double guess = std::lerp(support_at(low), support_at(high), below / (below - above));
      rung = std::clamp(rung_below(guess), low + 1, high - 1);
    }
    const std::uint64_t sum = weight(distances, support_at(rung));
    const bool is_enough = sum >= wanted_;
    (is_enough ? high : low) = rung;
    (is_enough ? above : below) = excess(sum);
    if (std::abs(is_enough ? above : below) < tolerance) return support_at(rung);
    if (std::exchange(was_enough, is_enough) == is_enough && tries > 0) (is_enough ? below : above) /= 2;
  }
  return support_at(high);
}

bool PointKernel::is_filled(std::span<const double> distances, double support) const {
  return weight(distances, support_at(rung_below(support))) >= wanted_;
}

}  // namespace starling::sph
