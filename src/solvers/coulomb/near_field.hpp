#pragma once

#include <memory>
#include <vector>

#include "solvers/coulomb/lists.hpp"
#include "solvers/coulomb/pair_sum.hpp"

namespace starling::coulomb {

/// P2P, and the fields of the charges. A cell's task writes only its own block of them. That also has a place
/// for each guest leaf, which the guest's own cell collects later, in a fixed order.
template <class Real>
class NearField {
 public:
  /// What a host has summed for the leaves guests[leaves] of another cell.
  struct Parcel {
    GroupId guest, host;
    Range leaves;

    bool operator<(const Parcel& other) const {
      return std::tie(guest, host) < std::tie(other.guest, other.host);
    }
  };

  NearField(const Method& method, const Tree& tree, const Lists& lists, tasks::Scheduler& scheduler);

  /// Once the lists are built.
  void lay_out();

  /// Returns `nearest` and `rounding`.
  Errors sum(GroupId cell, tasks::WorkerId worker);

  /// Adds a cell's parcels to its fields.
  void collect(GroupId cell);

  [[nodiscard]] std::span<const Parcel> parcels() const { return parcels_; }
  [[nodiscard]] std::span<const Parcel> parcels_for(GroupId cell) const;

  /// Those of a node within a cell.
  [[nodiscard]] fmm::Fields<Real> fields(const Node& node) const;

  /// One of the four columns.
  [[nodiscard]] std::span<Real> contents(const Parcel& parcel, std::size_t column) const;

 private:
  struct Block {
    std::size_t start, rows;
    std::size_t first_guest;  ///< In guest_rows_.
  };

  [[nodiscard]] fmm::Fields<Real> row(GroupId cell, std::size_t number) const;
  [[nodiscard]] std::size_t guest_row(GroupId host, std::size_t guest) const {
    return guest_rows_[blocks_[host].first_guest + guest];
  }

  const Tree& tree_;
  const Lists& lists_;
  const numa::Memory& memory_;
  std::vector<std::unique_ptr<PairSum<Real>>> pair_sums_;  ///< By worker.

  numa::Array<Real> storage_;
  Real* values_ = nullptr;
  std::vector<Block> blocks_;            ///< By group.
  std::vector<std::size_t> guest_rows_;  ///< For each host, where each guest starts and the last ends.
  std::vector<Parcel> parcels_;          ///< In order.
};

}  // namespace starling::coulomb
