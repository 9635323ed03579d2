#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/untouched.hpp"
#include "comm/world.hpp"
#include "io/files/hdf5.hpp"

// A rank's rows of a dataset lie in many short runs. A parallel file system needs few, long, aligned writes.
namespace starling::io {

/// The most that a rank writes at once: long enough for a parallel file system, and short enough that the
/// buffers are worth keeping.
inline constexpr std::uint64_t rows_in_a_round = 1 << 19;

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

  /// Takes the values of `mine`, and hands those of this rank's stretch to `write`, in rounds.
  /// It calls `write` equally often on all ranks, and at least once, if need be with no rows. Collective.
  void route(std::span<const std::byte> values, std::size_t row_bytes,
             const std::function<void(hdf5::Rows, const void*)>& write);

 private:
  /// By rank. Rows count from the start of their writer's stretch, and no run is in two rounds.
  using Runs = std::vector<std::vector<hdf5::Rows>>;

  const comm::World& world_;
  hdf5::Rows stretch_;
  std::uint64_t rounds_ = 1;
  Runs leaving_, arriving_;
  Untouched<std::byte> received_, in_order_;
};

}  // namespace starling::io
