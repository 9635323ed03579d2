#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "fmm/series_tables.hpp"

// The operators on expansions of any order. They cost order^3, by rotation. Up to about order 5 the unrolled
// ones of operators-inl.hpp are faster.
namespace starling::fmm {

/// Columns that can be read a vector past their end.
struct Charges {
  const double *x, *y, *z, *q;
  std::size_t count;
};

/// The potential and the three components of the field. They can be written a vector past their end.
template <class Real>
using Fields = std::array<Real*, 4>;

/// The other end of a translation.
template <class Real>
struct Partner {
  Vec3<Real> offset;  ///< From a source to the target, or from a parent to a child.
  Real radius;
  std::uint32_t node;
  int order;  ///< For M2L: the degrees that it needs.
};

/// The elements from one node's expansion to the next.
constexpr std::size_t series_stride(int order) {
  return static_cast<std::size_t>(terms_up_to(order) + 3) / 4 * 4;
}

/// One worker's operators, with their scratch memory. `all` is the expansions of all nodes.
template <class Real>
class Series {
 public:
  using Partners = std::span<const Partner<Real>>;

  static std::unique_ptr<Series> make(const SeriesTables<Real>& tables);
  virtual ~Series() = default;

  /// P2M.
  virtual void expand(const Charges& charges, const Vec3d& centre, double radius, Real* multipole) = 0;

  /// M2M.
  virtual void merge(Partners children, const Real* all, Real radius, Real* multipole) = 0;

  /// M2L, from sources in falling order of their orders. It replaces the local expansion.
  /// If `last_terms` is not null, it becomes an expansion of just what the highest degrees, of source and
  /// target, have added: a measure of the error.
  virtual void translate(Partners sources, const Real* all, Real radius, Real* local, Real* last_terms) = 0;

  /// L2L, which adds to the children's.
  virtual void hand_down(const Real* local, Real radius, Partners children, Real* all) = 0;

  /// L2P, which adds to the fields.
  virtual void evaluate(const Real* local, const Vec3d& centre, double radius, const Charges& charges,
                        const Fields<Real>& fields) = 0;
};

}  // namespace starling::fmm
