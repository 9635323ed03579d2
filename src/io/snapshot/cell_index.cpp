#include "io/snapshot/cell_index.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace starling::io {

CellIndex::CellIndex(const CellGrid& grid)
    : grid_(&grid),
      counts_(grid.size()),
      offsets_(grid.size()),
      bounds_(std::size_t{6} * grid.size(), std::numeric_limits<double>::lowest()) {}

void CellIndex::Overlap::add(const CellGrid& grid, const Vec3d& position) {
  const std::uint32_t cell = cells.emplace_back(grid.cell_of(position));
  auto part = std::ranges::find(parts, cell, &Part::cell);
  if (part == parts.end()) part = parts.insert(part, {cell});
  ++part->count;
  part->box.add(position);
}

void CellIndex::add_tree_cell(std::uint32_t tree_cell, const Overlap& overlap) {
  slots_.insert(slots_.end(), overlap.cells.begin(), overlap.cells.end());
  for (const auto& [cell, count, box] : overlap.parts) {
    runs_.push_back({cell, tree_cell, count});
    counts_[cell] += count;
    double* const bounds = &bounds_[std::size_t{6} * cell];
    for (int axis = 0; axis < 3; ++axis) {
      bounds[axis] = std::max(bounds[axis], box.high[axis]);
      bounds[axis + 3] = std::max(bounds[axis + 3], -box.low[axis]);
    }
  }
}

/// The row at which each of the sorted runs starts. The runs of a cell meet on one rank, which lines them up.
std::vector<std::uint64_t> CellIndex::first_rows(const comm::World& world) const {
  const std::size_t ranks = world.size();
  std::vector<std::vector<Run>> outgoing(ranks);
  for (const Run& run : runs_) outgoing[run.cell * ranks / grid_->size()].push_back(run);
  const std::vector<std::vector<Run>> incoming = world.exchange(std::move(outgoing));

  std::vector<std::pair<Run, std::size_t>> requests;
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    for (const Run& run : incoming[rank]) requests.emplace_back(run, rank);
  }
  std::ranges::sort(requests, {}, [](const auto& r) { return std::pair(r.first.cell, r.first.tree_cell); });
  std::vector<std::vector<std::uint64_t>> answers(ranks);
  std::uint64_t row = requests.empty() ? 0 : offsets_[requests.front().first.cell];
  for (const auto& [run, rank] : requests) {
    answers[rank].push_back(row);
    row += run.count;
  }

  // Ranks judge rising stretches of cells, so their answers join up in the order of the runs.
  std::vector<std::uint64_t> rows;
  for (const auto& part : world.exchange(std::move(answers)))
    rows.insert(rows.end(), part.begin(), part.end());
  return rows;
}

void CellIndex::settle(const comm::World& world) {
  std::vector<std::uint32_t> next_slot(counts_.size());
  std::exclusive_scan(counts_.begin(), counts_.end(), next_slot.begin(), std::uint64_t{0});
  for (std::uint32_t& slot : slots_) slot = next_slot[slot]++;

  world.sum(counts_);
  world.max(bounds_);
  std::exclusive_scan(counts_.begin(), counts_.end(), offsets_.begin(), std::uint64_t{0});

  std::ranges::stable_sort(runs_, {}, &Run::cell);
  const std::vector<std::uint64_t> firsts = first_rows(world);
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    if (rows_.empty() || rows_.back().first + rows_.back().count != firsts[i])
      rows_.push_back({firsts[i], 0});
    rows_.back().count += runs_[i].count;
  }
}

std::vector<std::uint64_t> CellIndex::cuts(int files) const {
  const std::uint64_t parts = files;
  std::vector<std::uint64_t> cuts(parts + 1);
  for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
    const std::uint64_t middle = offsets_[cell] + counts_[cell] / 2;
    cuts[std::min(middle * parts / total(), parts - 1) + 1] += counts_[cell];
  }
  if (2 * parts * std::ranges::max(cuts) < 3 * total()) {
    std::partial_sum(cuts.begin(), cuts.end(), cuts.begin());
  } else {
    for (std::uint64_t file = 0; file <= parts; ++file) cuts[file] = total() * file / parts;
  }
  return cuts;
}

void CellIndex::write(hdf5::Node& cells, const std::string& type_name, double scale, int files) const {
  const std::vector<std::uint64_t> starts = cuts(files);
  std::vector<std::int32_t> homes;
  std::vector<std::int64_t> offsets;
  std::vector<Vec3d> lows;
  std::vector<Vec3d> highs;
  for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
    const auto next_file = std::upper_bound(starts.begin(), starts.end() - 1, offsets_[cell]);
    homes.push_back(static_cast<std::int32_t>(next_file - starts.begin()) - 1);
    offsets.push_back(static_cast<std::int64_t>(offsets_[cell] - starts[homes.back()]));
    const double* const bounds = &bounds_[6 * cell];
    const double factor = counts_[cell] > 0 ? scale : 1;
    // Adding zero turns -0 into 0: which of the two wins a maximum depends on the ranks.
    highs.push_back(Vec3d{bounds[0], bounds[1], bounds[2]} * factor + Vec3d{});
    lows.push_back(Vec3d{bounds[3], bounds[4], bounds[5]} * -factor + Vec3d{});
  }
  const auto add = [&](const std::string& name, const auto& values) {
    (cells.has(name) ? cells.open(name) : cells.add_group(name)).add_array(type_name, values);
  };
  add("Counts", std::vector<std::int64_t>(counts_.begin(), counts_.end()));
  add("OffsetsInFile", offsets);
  add("Files", homes);
  add("MinPositions", lows);
  add("MaxPositions", highs);
}

}  // namespace starling::io
