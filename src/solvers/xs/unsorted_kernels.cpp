#include "solvers/xs/unsorted_kernels.hpp"

#include "base/sort_unique.hpp"
#include "solvers/xs/sorted_kernel.hpp"

namespace starling::xs {
namespace {

constexpr std::size_t tiles_per_task = 8;

/// Has `answer` set the sums of one tile after another, at about `nanoseconds` for each query.
void in_order(tasks::Scheduler& scheduler, std::size_t count, float nanoseconds, const Kernel::Source& source,
              const Kernel::Sink& sink, const std::function<void(Tile&, tasks::WorkerId)>& answer) {
  const std::size_t share =
      std::clamp<std::size_t>(count / (16 * scheduler.workers()), 1, tiles_per_task * Tile::capacity);
  const auto run = [&](std::size_t task, tasks::WorkerId worker) {
    std::array<Query, Tile::capacity> buffer;
    Tile tile{};
    const std::size_t end = std::min(count, (task + 1) * share);
    for (tile.first = task * share; tile.first < end; tile.first += Tile::capacity) {
      const std::span<Query> queries(buffer.data(), std::min(Tile::capacity, end - tile.first));
      source(tile.first, queries);
      tile.queries = queries;
      answer(tile, worker);
      sink(tile, worker);
    }
  };
  scheduler.for_each({.kind = "look up", .cost = nanoseconds * share}, (count + share - 1) / share, run);
}

void record(const Sigmas& sums, Tile& tile, std::size_t i) {
  for (std::size_t k = 0; k < channels; ++k) tile.sums[k][i] = sums[k];
}

/// The ends of the range are corners too, because extrapolation would magnify the rounding in a table.
std::vector<Point> tabulate(SortedKernel& kernel, std::span<const Grid> grids, const Material& material,
                            std::uint32_t number) {
  std::vector<double> corners{0, 1};
  for (const Constituent& part : material) {
    const Grid& grid = grids[part.nuclide];
    for (std::size_t i = 0; i < grid.last_interval + std::size_t{2}; ++i) corners.push_back(grid.energy(i));
  }
  sort_unique(corners);

  std::vector<Point> points(corners.size());
  const std::size_t batches = corners.size() / Kernel::largest_batch + 1;
  for (std::size_t batch = 0; batch < batches; ++batch) {
    const auto source = [&](std::size_t first, std::span<Query> queries) {
      for (Query& query : queries) {
        const std::size_t corner = first++ * batches + batch;  // Each batch spans all bands.
        query = {corners[corner], corner, number};
      }
    };
    kernel.look_up((corners.size() - batch + batches - 1) / batches, source,
                   [&](const Tile& tile, tasks::WorkerId) {
                     for (std::size_t i = 0; i < tile.queries.size(); ++i) {
                       points[tile.queries[i].tag] = {tile.queries[i].energy, tile[i]};
                     }
                   });
  }
  return points;
}

}  // namespace

void PlainKernel::look_up(std::size_t count, const Source& source, const Sink& sink) {
  in_order(scheduler_, count, 2000, source, sink, [&](Tile& tile, tasks::WorkerId worker) {
    const std::span<const Grid> grids = tables_.grids(worker);
    for (std::size_t i = 0; i < tile.queries.size(); ++i) {
      const double energy = tile.queries[i].energy;
      const Bracket bracket = tables_.index().locate(energy, worker);
      Sigmas sums{};
      for (const auto [n, concentration] : materials_[tile.queries[i].material]) {
        grids[n].add_to(sums, energy, grids[n].interval(energy, bracket.low[n], bracket.high[n]),
                        concentration);
      }
      record(sums, tile, i);
    }
  });
}

MaterialKernel::MaterialKernel(tasks::Scheduler& scheduler, const Tables& tables,
                               std::span<const Material> materials)
    : scheduler_(scheduler) {
  SortedKernel kernel(scheduler, tables, materials);
  for (std::uint32_t number = 0; number < materials.size(); ++number) {
    const std::vector<Point> points = tabulate(kernel, tables.grids(0), materials[number], number);
    const auto copy = [&](std::size_t, std::span<Point> table) { std::ranges::copy(points, table.begin()); };
    by_material_.emplace_back(scheduler, std::array{points.size()}, copy, Layout::plain,
                              Search{.bins = static_cast<std::uint32_t>(points.size())});
  }
}

/// In three passes, each of which fetches what the next one reads.
void MaterialKernel::look_up(std::size_t count, const Source& source, const Sink& sink) {
  in_order(scheduler_, count, 50, source, sink, [&](Tile& tile, tasks::WorkerId worker) {
    std::array<Bracket, Tile::capacity> brackets;
    std::array<const Grid*, Tile::capacity> grids;
    for (std::size_t i = 0; i < tile.queries.size(); ++i) {
      const Tables& table = by_material_[tile.queries[i].material];
      grids[i] = table.grids(worker).data();
      brackets[i] = table.index().locate(tile.queries[i].energy, worker);
      __builtin_prefetch(brackets[i].low, 0, 2);
    }
    for (std::size_t i = 0; i < tile.queries.size(); ++i) {
      const double* point = grids[i]->data + grids[i]->stride * *brackets[i].low;
      for (const int line : {0, 1, 2}) __builtin_prefetch(point + 8 * line, 0, 2);
    }
    for (std::size_t i = 0; i < tile.queries.size(); ++i) {
      const double energy = tile.queries[i].energy;
      Sigmas sums{};
      grids[i]->add_to(sums, energy, grids[i]->interval(energy, *brackets[i].low, *brackets[i].high), 1);
      record(sums, tile, i);
    }
  });
}

}  // namespace starling::xs
