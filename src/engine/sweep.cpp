#include "engine/sweep.hpp"

#include <algorithm>
#include <utility>

namespace starling::engine {
namespace {

/// The front is some cells deep, so it should move where they are thinnest. Threads split the first axis
/// first, and can share one front along any other.
int best_axis(const Rank& rank, std::span<const CellId> cells) {
  space::Box whole;
  Vec3d depths;
  for (const CellId id : cells) {
    const space::Box& region = rank.cell(id).region.box;
    whole.add(region);
    depths += region.sides();
  }
  const auto share = [&](int axis) { return depths[axis] / whole.sides()[axis]; };
  int best = 0;
  for (int axis = 1; axis < rank.physics.domain.dimension; ++axis) {
    if (share(axis) < 1.1 * share(best)) best = axis;
  }
  return best;
}

}  // namespace

Sweep::Sweep(const Rank& rank, const Halo& halo, std::function<void(CellId)> predict)
    : rank_(rank),
      halo_(halo),
      predict_(std::move(predict)),
      turns_(rank.atlas.tree().nodes()),
      uses_(turns_.size()) {
  std::vector<CellId> order(halo.own_readers().begin(), halo.own_readers().end());
  const int axis = best_axis(rank, order);
  std::ranges::stable_sort(order, {}, [&](CellId id) { return rank.cell(id).region.box.low[axis]; });
  for (std::uint32_t turn = 0; const CellId reader : order) {
    turns_[reader] = ++turn;
    halo.for_each_own_source(reader, [&](CellId id) { ++uses_[id].readers; });
  }
  forces_ = after_sources(after_sources(turns_));
}

std::vector<std::uint32_t> Sweep::after_sources(std::span<const std::uint32_t> turns) const {
  std::vector<std::uint32_t> latest(turns.size());
  for (const CellId reader : halo_.own_readers()) {
    for (const CellId source : halo_.reader(reader).busy)
      latest[reader] = std::max(latest[reader], turns[source]);
  }
  return latest;
}

bool Sweep::waits_long(CellId reader) const {
  constexpr double long_wait = 0.4;  // Of the sweep.
  return forces_[reader] > turns_[reader] + long_wait * static_cast<double>(halo_.own_readers().size());
}

void Sweep::open(CellId reader) {
  halo_.for_each_own_source(reader, [&](CellId id) { predict_once(id); });
}

void Sweep::hold(CellId id) {
  ++uses_[id].readers;
  predict_once(id);
}

void Sweep::close(CellId reader) {
  halo_.for_each_own_source(reader, [&](CellId id) {
    if (--uses_[id].readers == 0) rank_.cell(id).view = {};
  });
}

}  // namespace starling::engine
