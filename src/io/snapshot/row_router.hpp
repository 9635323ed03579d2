#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "comm/world.hpp"
#include "io/files/hdf5.hpp"

namespace starling::io {

/// Moves the rows of datasets from the ranks that have them to the ranks whose files hold them.
class RowRouter {
 public:
  /// This rank has the rows `mine`, in rising order. Rank r is to hold those from cuts[r] up to cuts[r + 1].
  /// Collective.
  RowRouter(std::span<const hdf5::Rows> mine, std::span<const std::uint64_t> cuts, const comm::World& world);

  /// The number of rows that this rank holds.
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Takes the values of `mine`, and returns those of this rank's stretch. Collective.
  [[nodiscard]] std::vector<std::byte> route(std::span<const std::byte> values, std::size_t row_bytes) const;

 private:
  const comm::World& world_;
  std::uint64_t size_;
  std::vector<std::uint64_t> leaving_;             ///< The number of rows for each rank.
  std::vector<std::vector<hdf5::Rows>> arriving_;  ///< From each rank, counted from the start of the stretch.
};

}  // namespace starling::io
