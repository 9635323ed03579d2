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
      rows_(slabs.rows_of(slabs.rank())),
      columns_(slabs.columns_of(slabs.rank(), fft.line_size())),
      own_planes_(static_cast<std::size_t>(columns_.size()) * mine_.size() * slabs.side()),
      foreign_planes_(static_cast<std::size_t>(columns_.size()) * mine_.size() *
                      (slabs.side() - mine_.size())),
      own_by_peer_(slabs.ranks()),
      foreign_by_peer_(slabs.ranks()),
      lent_(slabs.team_size() > 1 ? static_cast<std::size_t>(fft.line_size()) * mine_.size() * rows_.size()
                                  : 0),
      rows_by_peer_(slabs.ranks()),
      columns_by_peer_(slabs.ranks()) {
  for (int peer = slabs.rank() % slabs.team_size(); peer < slabs.ranks(); peer += slabs.team_size()) {
    if (peer == slabs.rank()) continue;
    const Slab theirs = slabs.of(peer);
    for (int x = mine_.begin; x < mine_.end; ++x) own_by_peer_[peer].add(lines(x, theirs));
    for (int x = theirs.begin; mine_.size() > 0 && x < theirs.end; ++x)
      foreign_by_peer_[peer].add(lines(x, mine_));
  }
  for (int peer = slabs.team().begin; peer < slabs.team().end; ++peer) {
    team_columns_.push_back(slabs.columns_of(peer, fft.line_size()));
    for (int x = mine_.begin; peer != slabs.rank() && x < mine_.end; ++x) {
      rows_by_peer_[peer].add(lent_lines(peer - slabs.team().begin, x, rows_));
      columns_by_peer_[peer].add(lines(x, slabs.rows_of(peer)));
    }
  }
}

void Transform::for_each_part(int x, int row, const auto& visit) const {
  const Slab ys{rows_.begin + row, rows_.begin + row + 1};
  for (int member = 0, self = slabs_.rank() % slabs_.team_size(); member < slabs_.team_size(); ++member)
    visit(member == self ? lines(x, ys) : lent_lines(member, x, ys), team_columns_[member]);
}

void Transform::add_passes(Phases& phases, float cost, const std::function<void(int)>& first,
                           std::span<const Pieces> outgoing, std::span<const Pieces> incoming,
                           const std::function<void(int)>& second) const {
  if (slabs_.team_size() == 1) {
    phases.add_over_slab("mesh transform", cost, slabs_, [first, second](int x) {
      first(x);
      second(x);
    });
  } else {
    phases.add_over_slab("mesh transform", cost / 2, slabs_, first);
    phases.end();
    add_exchange(phases, outgoing, incoming);
    phases.add_over_slab("mesh transform", cost / 2, slabs_, second);
  }
  phases.end();
}

void Transform::add_forward(Phases& phases, float cost,
                            const std::function<void(int, std::span<std::int64_t>)>& deposit) {
  const auto along = [this, deposit](int x) {
    std::vector<std::int64_t> masses(slabs_.plane_size());
    deposit(x, masses);
    const Aligned<float> rows(masses.size());
    subtract_mean(masses, slabs_.side(), rows.span());
    fft_.forward_along(rows, [&](int row, std::span<Mode> line) {
      for_each_part(x, row, [&](std::span<Mode> stored, Slab columns) {
        std::ranges::copy(line.subspan(columns.begin, columns.size()), stored.begin());
      });
    });
  };
  const auto across = [this](int x) { fft_.forward_across(lines(x, {0, slabs_.side()})); };
  add_passes(phases, plane_cost + cost, along, rows_by_peer_, columns_by_peer_, across);
  add_exchange(phases, own_by_peer_, foreign_by_peer_);
}

Aligned<Mode> Transform::read(int y) const {
  const std::size_t length = columns_.size();
  Aligned<Mode> sheet(slabs_.side() * length);
  for (int x = 0; x < slabs_.side(); ++x) std::ranges::copy(lines(x, {y, y + 1}), sheet.data() + x * length);
  fft_.forward_across(sheet.span());
  return sheet;
}

void Transform::write(int y, Aligned<Mode> sheet) {
  const std::size_t length = columns_.size();
  fft_.backward_across(sheet.span());
  for (int x = 0; x < slabs_.side(); ++x)
    std::copy_n(sheet.data() + x * length, length, lines(x, {y, y + 1}).begin());
}

void Transform::clear(int y) {
  for (int x = 0; x < slabs_.side(); ++x) std::ranges::fill(lines(x, {y, y + 1}), Mode{});
}

void Transform::add_backward(Phases& phases, float cost,
                             const std::function<void(int, std::span<const float>)>& take) {
  const auto across = [this](int x) { fft_.backward_across(lines(x, {0, slabs_.side()})); };
  const auto along = [this, take](int x) {
    const Aligned<float> rows(slabs_.plane_size());
    const auto give = [&](int row, std::span<Mode> line) {
      for_each_part(x, row, [&](std::span<Mode> stored, Slab columns) {
        std::ranges::copy(stored, line.begin() + columns.begin);
      });
    };
    fft_.backward_along(give, rows);
    take(x, rows.span());
  };
  add_exchange(phases, foreign_by_peer_, own_by_peer_);
  add_passes(phases, plane_cost + cost, across, columns_by_peer_, rows_by_peer_, along);
}

std::span<Mode> Transform::lines(int x, Slab ys) const {
  const std::size_t line = columns_.size();
  if (mine_.contains(x)) {
    const std::size_t plane = x - mine_.begin;
    return own_planes_.span().subspan((plane * slabs_.side() + ys.begin) * line, ys.size() * line);
  }
  const std::size_t plane = x < mine_.begin ? x : x - mine_.size();
  return foreign_planes_.span().subspan((plane * mine_.size() + ys.begin - mine_.begin) * line,
                                        ys.size() * line);
}

std::span<Mode> Transform::lent_lines(int member, int x, Slab ys) const {
  const Slab columns = team_columns_[member];
  const std::size_t rows = rows_.size(), row = (x - mine_.begin) * rows + (ys.begin - rows_.begin);
  return lent_.span().subspan(mine_.size() * rows * columns.begin + row * columns.size(),
                              static_cast<std::size_t>(ys.size()) * columns.size());
}

}  // namespace starling::mesh
