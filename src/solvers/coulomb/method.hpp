#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "solvers/coulomb/errors.hpp"
#include "starling/coulomb.hpp"

namespace starling::coulomb {

/// How the sums are done.
struct Method {
  /// Throws std::invalid_argument for options outside their limits.
  explicit Method(const Coulomb::Options& options);

  [[nodiscard]] bool sums_directly(std::uint32_t charges) const { return box == 0 && charges <= direct_size; }

  /// Whether distant nodes get a lower order.
  [[nodiscard]] bool tapers() const { return separation == 0 && orders_[0] < order; }

  /// For two nodes of an adaptive tree.
  [[nodiscard]] int order_for(float radius, float other_radius, float squared_distance) const {
    const float ratio =
        std::max(radius, other_radius) / (std::sqrt(squared_distance) - std::min(radius, other_radius));
    return orders_[static_cast<int>(ratio * ratio_steps)];
  }

  /// Becomes stricter if the errors miss the tolerance and it can, and says whether it has.
  bool tighten(const Errors& errors);

  double box;  ///< 0 in open space.
  int order = 0;
  bool single = false;  ///< Floats suffice.
  int root_terms = 4;   ///< Of the series that refines 1 / r.

  /// In radii of a leaf. The rounded places of a closer pair would differ too little, and it is done apart.
  double close = 0;

  // An adaptive tree.
  std::uint32_t leaf_size = 0;
  std::uint32_t direct_size = 0;  ///< So few charges are summed directly.
  /// Of nodes that are expanded: the larger radius over the distance less the other.
  double widest_ratio = 0;

  // Or a uniform octree, if `separation` is above 0.
  int depth = 0, separation = 0;

 private:
  static constexpr std::size_t ratio_steps = 256;

  void expand_to(double wanted_order, double ratio);
  void round_to(double error);

  double tolerance_ = 0;
  std::array<std::uint8_t, ratio_steps + 1> orders_{};
};

}  // namespace starling::coulomb
