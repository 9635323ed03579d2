#include "io/files/row_router.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace starling::io {
namespace {

std::uint64_t rows_in(std::span<const hdf5::Rows> runs) {
  return std::transform_reduce(runs.begin(), runs.end(), std::uint64_t{0}, std::plus(),
                               std::mem_fn(&hdf5::Rows::count));
}

std::span<const hdf5::Rows> runs_in_round(std::span<const hdf5::Rows> runs, std::uint64_t round) {
  return std::ranges::equal_range(runs, round, {},
                                  [](const hdf5::Rows& run) { return run.first / rows_in_a_round; });
}

}  // namespace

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
  std::size_t rank = 0;
  for (hdf5::Rows rest : mine) {
    while (rest.count > 0) {
      while (cuts[rank + 1] <= rest.first) ++rank;
      const std::uint64_t first = rest.first - cuts[rank];
      const std::uint64_t count =
          std::min({rest.count, cuts[rank + 1] - rest.first, rows_in_a_round - first % rows_in_a_round});
      leaving_[rank].push_back({first, count});
      rest = {rest.first + count, rest.count - count};
    }
  }
  arriving_ = world.exchange(leaving_);
  for (const std::vector<hdf5::Rows>& runs : arriving_) stretch_.count += rows_in(runs);
  auto longest = static_cast<double>(stretch_.count);
  world.max(std::span(&longest, 1));
  rounds_ = static_cast<std::uint64_t>(std::max(1.0, std::ceil(longest / rows_in_a_round)));
}

void RowRouter::route(std::span<const std::byte> values, std::size_t row_bytes,
                      const std::function<void(hdf5::Rows, const void*)>& write) {
  std::vector<const std::byte*> unsent;
  for (const std::byte* next = values.data(); const std::vector<hdf5::Rows>& runs : leaving_)
    unsent.push_back(std::exchange(next, next + rows_in(runs) * row_bytes));

  for (std::uint64_t round = 0; round < rounds_; ++round) {
    const std::uint64_t done = std::min(round * rows_in_a_round, stretch_.count);
    const hdf5::Rows rows{stretch_.first + done, std::min(rows_in_a_round, stretch_.count - done)};
    const auto take_outgoing = [&](int to) {
      const std::size_t bytes = rows_in(runs_in_round(leaving_[to], round)) * row_bytes;
      return std::span(std::exchange(unsent[to], unsent[to] + bytes), bytes);
    };
    const std::span<const std::byte> staying = take_outgoing(world_.rank());
    std::vector<const std::byte*> arrived(world_.size(), staying.data());
    received_.resize(rows.count * row_bytes - staying.size());
    std::byte* room = received_.data();
    world_.exchange_in_turn(take_outgoing, [&](int from) {
      const std::size_t bytes = rows_in(runs_in_round(arriving_[from], round)) * row_bytes;
      arrived[from] = room;
      return std::span(std::exchange(room, room + bytes), bytes);
    });
    if (received_.empty()) {
      write(rows, staying.data());
      continue;
    }
    in_order_.resize(rows.count * row_bytes);
    for (int from = 0; from < world_.size(); ++from) {
      for (const auto& [first, count] : runs_in_round(arriving_[from], round)) {
        std::copy_n(arrived[from], count * row_bytes, &in_order_[(first - done) * row_bytes]);
        arrived[from] += count * row_bytes;
      }
    }
    write(rows, in_order_.data());
  }
}

}  // namespace starling::io
