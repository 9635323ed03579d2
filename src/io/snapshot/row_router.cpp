#include "io/snapshot/row_router.hpp"

#include <algorithm>
#include <utility>

namespace starling::io {

RowRouter::RowRouter(std::span<const hdf5::Rows> mine, std::span<const std::uint64_t> cuts,
                     const comm::World& world)
    : world_(world), size_(cuts[world.rank() + 1] - cuts[world.rank()]), leaving_(world.size()) {
  std::vector<std::vector<hdf5::Rows>> outgoing(world.size());
  std::size_t rank = 0;
  for (hdf5::Rows rest : mine) {
    while (rest.count > 0) {
      while (cuts[rank + 1] <= rest.first) ++rank;
      const std::uint64_t count = std::min(rest.count, cuts[rank + 1] - rest.first);
      outgoing[rank].push_back({rest.first - cuts[rank], count});
      leaving_[rank] += count;
      rest = {rest.first + count, rest.count - count};
    }
  }
  arriving_ = world.exchange(std::move(outgoing));
}

std::vector<std::byte> RowRouter::route(std::span<const std::byte> values, std::size_t row_bytes) const {
  std::vector<std::vector<std::byte>> outgoing;
  for (const std::uint64_t rows : leaving_) {
    const std::span<const std::byte> part = values.first(rows * row_bytes);
    outgoing.emplace_back(part.begin(), part.end());
    values = values.subspan(part.size());
  }
  const std::vector<std::vector<std::byte>> incoming = world_.exchange(std::move(outgoing));

  std::vector<std::byte> stretch(size_ * row_bytes);
  for (std::size_t rank = 0; rank < incoming.size(); ++rank) {
    const std::byte* next = incoming[rank].data();
    for (const auto& [first, count] : arriving_[rank]) {
      std::copy_n(next, count * row_bytes, &stretch[first * row_bytes]);
      next += count * row_bytes;
    }
  }
  return stretch;
}

}  // namespace starling::io
