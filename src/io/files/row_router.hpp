#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "comm/world.hpp"
#include "io/files/hdf5.hpp"

// A rank's rows of a dataset lie in many short runs. A parallel file system needs few, long, aligned writes.
namespace starling::io {

/// The first row of each writer's stretch, and then the end. Stretches are near-equal multiples of 65,536
/// rows, so with few rows some writers have none.
std::vector<std::uint64_t> cuts_among(int writers, hdf5::Rows rows);

/// The stripes to ask for, for a file of so many `bytes`: those that a key has `given`, unless that is 0.
int stripes_for(int given, double bytes, int writers);

/// Moves the rows of datasets from the ranks that have them to the ranks that write them.
class RowRouter {
 public:
  /// This rank has the rows `mine`, in rising order. Rank r is to write all that any rank has from cuts[r] up
  /// to cuts[r + 1], which must follow cuts[r] without a gap. Collective.
  RowRouter(std::span<const hdf5::Rows> mine, std::span<const std::uint64_t> cuts, const comm::World& world);

  /// The rows that this rank writes.
  [[nodiscard]] hdf5::Rows stretch() const { return stretch_; }

  /// Takes the values of `mine`, and hands those of the stretch to `write`. Collective.
  void route(std::span<const std::byte> values, std::size_t row_bytes,
             const std::function<void(const void*)>& write) const;

 private:
  const comm::World& world_;
  hdf5::Rows stretch_;
  std::vector<std::uint64_t> leaving_;             ///< The number of rows for each rank.
  std::vector<std::vector<hdf5::Rows>> arriving_;  ///< From each rank, counted from the start of the stretch.
};

}  // namespace starling::io
