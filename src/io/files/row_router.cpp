#include "io/files/row_router.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace starling::io {

std::vector<std::uint64_t> cuts_among(int writers, hdf5::Rows rows) {
  const std::uint64_t grain =
      std::clamp<std::uint64_t>(std::bit_floor(rows.count / writers / 8), 1 << 16, 1 << 20);
  const std::uint64_t grains = (rows.count + grain / 2) / grain;
  std::vector<std::uint64_t> cuts(writers + 1, rows.first + rows.count);
  for (int writer = 0; writer < writers; ++writer)
    cuts[writer] = rows.first + grain * (grains * writer / writers);
  return cuts;
}

int stripes_for(int given, double bytes, int writers) {
  constexpr double bytes_per_stripe = 5e8, most = 64;
  const int fitting = std::min(writers, static_cast<int>(std::min(bytes / bytes_per_stripe, most)));
  return given > 0 ? given : (fitting > 1 ? fitting : 0);
}

RowRouter::RowRouter(std::span<const hdf5::Rows> mine, std::span<const std::uint64_t> cuts,
                     const comm::World& world)
    : world_(world), stretch_{cuts[world.rank()], 0}, leaving_(world.size()) {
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
  for (const std::vector<hdf5::Rows>& runs : arriving_) {
    for (const hdf5::Rows& run : runs) stretch_.count += run.count;
  }
}

void RowRouter::route(std::span<const std::byte> values, std::size_t row_bytes,
                      const std::function<void(const void*)>& write) const {
  if (world_.size() == 1) return write(values.data());
  std::vector<std::vector<std::byte>> outgoing(world_.size());
  const std::byte* staying = nullptr;
  for (int rank = 0; rank < world_.size(); ++rank) {
    const std::span<const std::byte> part = values.first(leaving_[rank] * row_bytes);
    if (rank == world_.rank()) {
      staying = part.data();
    } else {
      outgoing[rank].assign(part.begin(), part.end());
    }
    values = values.subspan(part.size());
  }
  const std::vector<std::vector<std::byte>> incoming = world_.exchange(std::move(outgoing));

  Untouched<std::byte> stretch(stretch_.count * row_bytes);
  for (int rank = 0; rank < world_.size(); ++rank) {
    const std::byte* next = rank == world_.rank() ? staying : incoming[rank].data();
    for (const auto& [first, count] : arriving_[rank]) {
      std::copy_n(next, count * row_bytes, &stretch[first * row_bytes]);
      next += count * row_bytes;
    }
  }
  write(stretch.data());
}

}  // namespace starling::io
