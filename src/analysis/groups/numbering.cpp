#include "analysis/groups/numbering.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>
#include <unordered_map>

#include "analysis/groups/routing.hpp"

namespace starling::groups {
namespace {

/// A rank and one of its sets. A group goes by the least label of its pieces.
using Label = std::uint64_t;
constexpr unsigned rank_shift = 32;

/// Of a group, or of one rank's piece of it.
struct Tally {
  std::uint64_t size = 0, least_id = std::numeric_limits<std::uint64_t>::max();
  Label label = 0;

  void add(std::uint64_t count, std::uint64_t id) {
    size += count;
    least_id = std::min(least_id, id);
  }
};

bool comes_before(const Tally& a, const Tally& b) {
  return std::tie(b.size, a.least_id, a.label) < std::tie(a.size, b.least_id, b.label);
}

std::uint64_t total(std::uint64_t mine, const comm::World& world) {
  world.sum({&mine, 1});
  return mine;
}

/// By root. Each round carries labels across one border, and both sides of a border see the links across it.
std::vector<Label> agree_on_labels(const Tree& own, const Tree& ghosts, DisjointSets& sets,
                                   const Border& border, const comm::World& world) {
  std::vector<Label> labels(own.size());
  std::iota(labels.begin(), labels.end(), static_cast<Label>(world.rank()) << rank_shift);
  for (bool changed = true; total(changed ? 1 : 0, world) > 0;) {
    const std::vector<Label> theirs = border.fetch([&](std::uint32_t i) { return labels[sets.root(i)]; });
    changed = false;
    for (std::uint32_t i = 0; i < ghosts.size(); ++i) {
      const std::uint32_t root = sets.root(own.size() + i);
      const Label offered = theirs[ghosts.points()[i].slot];
      if (root >= own.size() || labels[root] <= offered) continue;
      labels[root] = offered;
      changed = true;
    }
  }
  return labels;
}

/// The place of each of this rank's groups among those of all ranks, by a sample sort.
std::vector<Row> rank_groups(const std::vector<Tally>& groups, const comm::World& world) {
  const std::uint64_t ranks = world.size();
  const std::uint64_t stride = 1 + total(groups.size(), world) / (16 * ranks);
  std::vector<Tally> samples;
  for (std::size_t i = 0; i < groups.size(); i += stride) samples.push_back(groups[i]);
  samples = world.all_gather(samples);
  std::ranges::sort(samples, comes_before);

  const auto sorter_of = [&](const Tally& group) {
    const std::uint64_t before = std::ranges::lower_bound(samples, group, comes_before) - samples.begin();
    return before * ranks / (samples.size() + 1);
  };
  return ask(world, groups, sorter_of, [&](const std::vector<Tally>& mine) {
    const std::vector<std::uint64_t> counts = world.all_gather(std::vector<std::uint64_t>{mine.size()});
    Row next = std::reduce(counts.begin(), counts.begin() + world.rank());
    std::vector<std::size_t> order(mine.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, comes_before, [&](std::size_t i) { return mine[i]; });
    std::vector<Row> rows(mine.size());
    for (const std::size_t i : order) rows[i] = next++;
    return rows;
  });
}

/// The row of each piece, given all the pieces of their groups.
std::vector<Row> rows_of_pieces(const std::vector<Tally>& pieces, std::uint64_t min_size,
                                const comm::World& world) {
  std::unordered_map<Label, Tally> whole;
  for (const Tally& piece : pieces) whole[piece.label].add(piece.size, piece.least_id);
  std::vector<Tally> kept;
  for (const auto& [label, group] : whole) {
    if (group.size >= min_size) kept.push_back({group.size, group.least_id, label});
  }

  const std::vector<Row> places = rank_groups(kept, world);
  std::unordered_map<Label, Row> row_of;
  for (std::size_t i = 0; i < kept.size(); ++i) row_of[kept[i].label] = places[i];
  std::vector<Row> rows(pieces.size(), no_row);
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (const auto found = row_of.find(pieces[i].label); found != row_of.end()) rows[i] = found->second;
  }
  return rows;
}

}  // namespace

std::vector<Row> number_groups(const Tree& own, const Tree& ghosts, DisjointSets& sets, const Border& border,
                               std::uint64_t min_size, const comm::World& world) {
  const std::vector<Label> labels = agree_on_labels(own, ghosts, sets, border, world);
  std::vector<Tally> tallies(own.size());
  for (std::uint32_t i = 0; i < own.size(); ++i) tallies[sets.root(i)].add(1, own.points()[i].id);
  std::vector<bool> has_ghost(sets.size());
  for (std::uint32_t i = own.size(); i < sets.size(); ++i) has_ghost[sets.root(i)] = true;

  // A set without a ghost is a whole group, so most of the small ones never leave their rank.
  std::vector<std::uint32_t> roots;
  std::vector<Tally> pieces;
  for (std::uint32_t i = 0; i < own.size(); ++i) {
    if (tallies[i].size < min_size && !has_ghost[i]) continue;
    roots.push_back(i);
    pieces.push_back({tallies[i].size, tallies[i].least_id, labels[i]});
  }
  const std::vector<Row> answers = ask(
      world, pieces, [](const Tally& piece) { return piece.label >> rank_shift; },
      [&](const std::vector<Tally>& mine) { return rows_of_pieces(mine, min_size, world); });

  std::vector<Row> rows(own.size(), no_row);
  for (std::size_t i = 0; i < roots.size(); ++i) rows[roots[i]] = answers[i];
  for (std::uint32_t i = 0; i < own.size(); ++i) rows[i] = rows[sets.root(i)];
  return rows;
}

}  // namespace starling::groups
