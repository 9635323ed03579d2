#pragma once

#include <memory>

#include "solvers/coulomb/errors.hpp"
#include "solvers/coulomb/tree.hpp"

namespace starling::coulomb {

/// P2P around one leaf. Each pair is evaluated once, and added to both of its charges.
template <class Real>
class PairSum {
 public:
  static std::unique_ptr<PairSum> make(const Method& method, const Tree& tree);
  virtual ~PairSum() = default;

  /// Starts with the pairs within the leaf.
  virtual void begin(const Node& leaf, const fmm::Fields<Real>& fields) = 0;

  /// Adds those with other charges, which are moved by `shift`.
  virtual void add(Range charges, const Vec3d& shift, const fmm::Fields<Real>& fields) = 0;

  /// Only now are all fields complete. Any of the three may throw std::invalid_argument for a pair at one
  /// point.
  virtual Errors end() = 0;
};

}  // namespace starling::coulomb
