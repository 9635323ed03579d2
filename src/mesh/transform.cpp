#include "mesh/transform.hpp"

#include <algorithm>
#include <utility>

namespace starling::mesh {
namespace {

/// Nanoseconds for each point.
constexpr float plane_cost = 5;

/// The mean goes before the rounding to floats, which would otherwise drown a nearly uniform mesh.
void subtract_mean(std::span<const std::int64_t> masses, int side, std::span<float> excess) {
  const auto mean = static_cast<std::int64_t>(whole_mass / side / side / side);
  constexpr auto unit = static_cast<float>(1 / whole_mass);
  for (std::size_t i = 0; i < masses.size(); ++i) {
    // In signed halves, because only those convert in vectors.
    const auto bits = static_cast<std::uint64_t>(masses[i] - mean);
    const auto high = static_cast<std::int32_t>((bits + 0x8000'0000) >> 32U),
               low = static_cast<std::int32_t>(bits);
    excess[i] = (unit * 0x1p32F) * static_cast<float>(high) + unit * static_cast<float>(low);
  }
}

}  // namespace

Transform::Transform(const Fft& fft, const Slabs& slabs)
    : fft_(fft),
      slabs_(slabs),
      mine_(slabs.mine()),
      own_planes_(fft.line_size() * mine_.size() * slabs.side()),
      foreign_planes_(fft.line_size() * mine_.size() * (slabs.side() - mine_.size())),
      own_by_peer_(slabs.ranks()),
      foreign_by_peer_(slabs.ranks()) {
  for (int peer = 0; peer < slabs.ranks(); ++peer) {
    if (peer == slabs.rank()) continue;
    const Slab theirs = slabs.of(peer);
    for (int x = mine_.begin; x < mine_.end; ++x) own_by_peer_[peer].add(lines(x, theirs));
    for (int x = theirs.begin; x < theirs.end; ++x) foreign_by_peer_[peer].add(lines(x, mine_));
  }
}

void Transform::add_forward(Phases& phases, float cost,
                            const std::function<void(int, std::span<std::int64_t>)>& deposit) {
  phases.add_over_slab("mesh transform", plane_cost + cost, slabs_, [this, deposit](int x) {
    std::vector<std::int64_t> masses(slabs_.plane_size());
    deposit(x, masses);
    const Aligned<float> plane = fft_.new_plane();
    subtract_mean(masses, slabs_.side(), plane.span());
    fft_.forward(plane, lines(x, {0, slabs_.side()}));
  });
  phases.end();
  add_exchange(phases, own_by_peer_, foreign_by_peer_);
}

Aligned<Mode> Transform::read(int y) const {
  Aligned<Mode> sheet = fft_.new_sheet();
  for (int x = 0; x < slabs_.side(); ++x) {
    std::ranges::copy(lines(x, {y, y + 1}), sheet.data() + x * fft_.line_size());
  }
  fft_.forward_across(sheet);
  return sheet;
}

void Transform::write(int y, Aligned<Mode> sheet) {
  fft_.backward_across(sheet);
  for (int x = 0; x < slabs_.side(); ++x) {
    std::copy_n(sheet.data() + x * fft_.line_size(), fft_.line_size(), lines(x, {y, y + 1}).begin());
  }
}

void Transform::clear(int y) {
  for (int x = 0; x < slabs_.side(); ++x) std::ranges::fill(lines(x, {y, y + 1}), Mode{});
}

void Transform::add_backward(Phases& phases, float cost,
                             const std::function<void(int, std::span<const float>)>& take) {
  add_exchange(phases, foreign_by_peer_, own_by_peer_);
  phases.add_over_slab("mesh transform", plane_cost + cost, slabs_,
                       [this, take](int x) { take(x, fft_.backward(lines(x, {0, slabs_.side()})).span()); });
  phases.end();
}

std::span<Mode> Transform::lines(int x, Slab ys) const {
  const std::size_t line = fft_.line_size();
  if (mine_.contains(x)) {
    const std::size_t plane = x - mine_.begin;
    return own_planes_.span().subspan((plane * slabs_.side() + ys.begin) * line, ys.size() * line);
  }
  const std::size_t plane = x < mine_.begin ? x : x - mine_.size();
  return foreign_planes_.span().subspan((plane * mine_.size() + ys.begin - mine_.begin) * line,
                                        ys.size() * line);
}

}  // namespace starling::mesh
