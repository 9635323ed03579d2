#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "fmm/far_images.hpp"
#include "solvers/coulomb/lists.hpp"

namespace starling::coulomb {

/// The expansions of all nodes, and the five kinds of task on them.
template <class Real>
class FarField {
 public:
  FarField(const Method& method, const Tree& tree, const Lists& lists, tasks::Scheduler& scheduler);

  /// Once the lists are built.
  void lay_out();

  /// P2M.
  void expand(const Group& cell, tasks::WorkerId worker);

  /// M2M.
  void merge(const Group& group, tasks::WorkerId worker);

  /// M2L. In a periodic box, the root also needs its own multipole. Returns Errors::truncation.
  double translate(const Group& group, tasks::WorkerId worker);

  /// L2L, to the children of the group's nodes.
  void hand_down(const Group& group, tasks::WorkerId worker);

  /// L2P.
  void evaluate(NodeId leaf, const fmm::Fields<Real>& fields, tasks::WorkerId worker);

  /// Its part in Errors::rounding.
  [[nodiscard]] double squared_rounding(const Errors& sizes) const;

  [[nodiscard]] std::span<Real> multipoles(Range nodes) const {
    return {multipoles_ + nodes.begin * stride_, nodes.size() * stride_};
  }

 private:
  using Partner = fmm::Partner<Real>;

  struct alignas(64) Worker {
    std::unique_ptr<fmm::Series<Real>> series;
    std::vector<Partner> partners, sorted;
    std::vector<Real> last_terms;
  };

  /// Sums over all charges, about the centre of the root.
  struct Totals {
    double charge = 0, spread = 0;  ///< Of q and of q r^2.
    Vec3d dipole;
  };

  std::span<const Partner> children_of(const Node& parent, Worker& worker) const;
  std::span<const Partner> sources_of(NodeId id, Worker& worker) const;
  double squared_field(const Node& node, Worker& worker) const;
  void add_background(const Node& leaf, const fmm::Fields<Real>& fields) const;

  const Method& method_;
  const Tree& tree_;
  const Lists& lists_;
  const numa::Memory& memory_;
  fmm::SeriesTables<Real> tables_;
  std::optional<fmm::FarImages> far_images_;
  std::vector<Worker> workers_;

  std::size_t stride_;
  numa::Array<Real> multipole_storage_, local_storage_;
  Real *multipoles_ = nullptr, *locals_ = nullptr;
  Totals totals_;
};

}  // namespace starling::coulomb
