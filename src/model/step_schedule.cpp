#include "model/step_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "base/sort_unique.hpp"
#include "engine/blocks.hpp"
#include "model/builder.hpp"

namespace starling::model {
namespace {

using engine::Field;
using engine::Workload;
using Stages = std::span<const Workload::Stage>;
using ByRank = std::vector<double>;

constexpr JobId no_job = ~JobId{0};

/// For each byte of a changed block, every rank's time to merge the top of the tree and to look for work in
/// it.
constexpr double seconds_per_top_byte = 3e-9;

/// The sums over all ranks in a rebuild.
constexpr int rebuild_collectives = 8;

/// Calls `visit(task, sources)`.
void for_each_task(const Workload::Stage& stage, const auto& visit) {
  std::span<const std::uint32_t> rest = stage.sources;
  for (const Workload::Task& task : stage.tasks) {
    visit(task, rest.first(task.sources));
    rest = rest.subspan(task.sources);
  }
}

bool is_part(const Workload::Stage& stage, const Workload::Task& task) {
  return &task != &stage.tasks.back() && std::next(&task)->cell == task.cell;
}

ByRank scaled(ByRank values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

class StepScheduler {
 public:
  StepScheduler(const Workload& step, const Recording::Epoch& epoch, std::span<const Layout::Home> homes,
                const Cluster& cluster, std::span<Copies> copies)
      : step_(step),
        epoch_(epoch),
        homes_(homes),
        copies_(copies),
        part_bytes_(epoch.part_bytes),
        threads_(cluster.threads),
        builder_(cluster.ranks) {
    for (const auto& [field, cell, bytes] : step.parts)
      part_bytes_[cell].at(static_cast<std::size_t>(field)) = bytes;
  }

  Schedule run() && {
    const Workload::Facts& facts = step_.facts;
    const ByRank share = facts.has_new_cells ? share_of_particles() : share_of_planning();
    builder_.run_tasks(scaled(share, facts.seconds.serial), 1);
    builder_.run_tasks(scaled(share, facts.seconds.other_tasks), threads_);
    const int sums = (facts.has_new_cells ? rebuild_collectives : 0) + (facts.moves_horizon ? 1 : 0);
    for (int i = 0; i < sums; ++i) builder_.run_gather(ByRank(ranks(), 8));

    for (Stages rest = step_.stages; !rest.empty();) {
      const Stages graph(rest.begin(), std::ranges::find_if(rest, &Workload::Stage::ends_graph) + 1);
      run_graph(graph);
      if (graph.back().publishes) publish(graph.back());
      rest = rest.subspan(graph.size());
    }
    return std::move(builder_).finish();
  }

 private:
  struct Route {
    int from, to;
    std::uint32_t cell;
    friend auto operator<=>(const Route&, const Route&) = default;
  };

  struct FieldState {
    std::vector<JobId> writer;                               ///< By cell.
    std::map<std::pair<std::uint32_t, int>, JobId> arrival;  ///< By cell and the rank that imports it.
  };

  [[nodiscard]] int ranks() const { return builder_.ranks(); }
  [[nodiscard]] int owner(std::uint32_t cell) const { return homes_[cell].rank; }

  [[nodiscard]] ByRank share_of_particles() const {
    ByRank counts(ranks());
    double total = 0;
    for (const Workload::Place& place : epoch_.cells) {
      counts[owner(place.cell)] += place.count;
      total += place.count;
    }
    return scaled(counts, 1 / total);
  }

  /// It sums to more than 1, since both ranks plan a read that crosses between them.
  [[nodiscard]] ByRank share_of_planning() const {
    constexpr double reads_per_task = 10;
    ByRank reads(ranks());
    double total = 0;
    for (const Workload::Stage& stage : step_.stages) {
      for_each_task(stage, [&](const Workload::Task& task, std::span<const std::uint32_t> sources) {
        if (is_part(stage, task)) return;
        reads[owner(task.cell)] += reads_per_task + task.sources;
        total += reads_per_task + task.sources;
        for (const std::uint32_t source : sources)
          reads[owner(source)] += owner(source) != owner(task.cell) ? 1 : 0;
      });
    }
    return scaled(reads, 1 / std::max(total, 1.0));
  }

  /// `route(reader, source)` for each read that crosses between ranks.
  [[nodiscard]] std::vector<Route> crossings(const Workload::Stage& stage, const auto& route) const {
    std::vector<Route> routes;
    for_each_task(stage, [&](const Workload::Task& task, std::span<const std::uint32_t> sources) {
      for (const std::uint32_t source : sources) {
        if (owner(source) != owner(task.cell)) routes.push_back(route(task.cell, source));
      }
    });
    sort_unique(routes);
    return routes;
  }

  [[nodiscard]] std::vector<Route> routes_of(const Workload::Stage& stage) const {
    return crossings(stage, [this](std::uint32_t reader, std::uint32_t source) {
      return Route{owner(source), owner(reader), source};
    });
  }

  [[nodiscard]] std::vector<Route> replies_of(const Workload::Stage& stage) const {
    return crossings(stage, [this](std::uint32_t reader, std::uint32_t source) {
      return Route{owner(reader), owner(source), reader};
    });
  }

  void run_graph(Stages stages) {
    std::vector<std::vector<Route>> routes(stages.size());
    std::ranges::transform(stages, routes.begin(),
                           [this](const Workload::Stage& stage) { return routes_of(stage); });
    swap_charts(routes);
    fields_.clear();
    for (std::size_t i = 0; i < stages.size(); ++i) {
      for (const auto& [field, of_sources] : stages[i].reads) {
        if (field == Field::mesh && step_.facts.mesh_side > 0) add_mesh();
        if (!of_sources || !state(field).arrival.empty()) continue;
        if (field == Field::sources) skip_copied_sources(routes[i]);
        exchange(field, routes[i], engine::cells_per_message);
      }
      add_stage(stages[i]);
      if (stages[i].votes) add_vote();
      if (stages[i].replies != Field::count)
        exchange(stages[i].replies, replies_of(stages[i]), homes_.size());
    }
    builder_.end_graphs();
  }

  /// Whether the route's cell has to be sent, which it then counts as.
  bool needs_copy(const Route& route, std::vector<int> Copies::* part) {
    std::vector<int>& holders = copies_[route.cell].*part;
    if (std::ranges::find(holders, route.to) != holders.end()) return false;
    holders.push_back(route.to);
    return true;
  }

  void swap_charts(std::span<const std::vector<Route>> routes_by_stage) {
    std::vector<Route> routes;
    for (const std::vector<Route>& more : routes_by_stage)
      routes.insert(routes.end(), more.begin(), more.end());
    sort_unique(routes);
    std::erase_if(routes, [&](const Route& route) { return !needs_copy(route, &Copies::summary); });
    const auto shares_block = [this](std::size_t a, std::size_t b) {
      return b < homes_.size() && homes_[a].block == homes_[b].block;
    };
    std::map<std::pair<int, int>, double> bytes;
    for (const auto& [from, to, cell] : routes) {
      if (shares_block(cell, cell - 1) || shares_block(cell, cell + 1))
        bytes[{from, to}] += 2 * step_.facts.node_bytes;
    }
    for (const auto& [pair, size] : bytes) builder_.add_message(pair.first, pair.second, size);
    builder_.end_graphs();
  }

  void skip_copied_sources(std::vector<Route>& routes) {
    auto& arrival = state(Field::sources).arrival;
    for (const Route& route : routes) arrival[{route.cell, route.to}] = no_job;
    std::erase_if(routes, [&](const Route& route) { return !needs_copy(route, &Copies::sources); });
  }

  FieldState& state(Field field) {
    FieldState& found = fields_[field];
    found.writer.resize(homes_.size(), no_job);
    return found;
  }

  void wait_for(const FieldState& field, std::uint32_t cell, int rank, JobId job) {
    const JobId last = owner(cell) == rank ? field.writer[cell] : field.arrival.at({cell, rank});
    if (last != no_job) builder_.depend(last, job);
  }

  void exchange(Field field, std::span<const Route> routes, std::size_t bundle_size) {
    while (!routes.empty()) {
      const auto [from, to, first] = routes[0];
      std::size_t size = 0;
      double bytes = 0;
      for (;
           size < std::min(routes.size(), bundle_size) && routes[size].from == from && routes[size].to == to;
           ++size)
        bytes += part_bytes_[routes[size].cell].at(static_cast<std::size_t>(field));
      const auto [send, receive] = builder_.add_message(from, to, bytes);
      for (const Route& route : routes.first(size)) {
        wait_for(state(field), route.cell, from, send);
        state(field).arrival[{route.cell, to}] = receive;
      }
      routes = routes.subspan(size);
    }
  }

  void add_stage(const Workload::Stage& stage) {
    std::vector<JobId> parts;
    for_each_task(stage, [&](const Workload::Task& task, std::span<const std::uint32_t> sources) {
      const int rank = owner(task.cell);
      const JobId job =
          builder_.add_task(rank, {.cost = task.estimate, .urgent = stage.urgent}, task.seconds);
      for (const auto& [field, of_sources] : stage.reads) {
        const FieldState& read = state(field);
        for (const std::uint32_t cell : of_sources ? sources : std::span(&task.cell, 1))
          wait_for(read, cell, rank, job);
      }
      for (const Field field : stage.writes) wait_for(state(field), task.cell, rank, job);
      if (is_part(stage, task)) return parts.push_back(job);
      for (const JobId part : std::exchange(parts, {})) builder_.depend(part, job);
      for (const Field field : stage.writes) state(field).writer[task.cell] = job;
    });
  }

  void add_vote() {
    std::vector<JobId> votes(ranks());
    for (int rank = 0; rank < ranks(); ++rank) votes[rank] = builder_.add_join(rank);
    const FieldState& densities = state(Field::densities);
    for (std::uint32_t cell = 0; cell < homes_.size(); ++cell)
      wait_for(densities, cell, owner(cell), votes[owner(cell)]);
    builder_.add_gather(votes, ByRank(ranks()));
  }

  /// Deposit, three passes over the planes, and forces. After each but the last, all ranks wait for a
  /// transposition, which one message from each stands for.
  void add_mesh() {
    const int side = step_.facts.mesh_side;
    const Workload::Seconds& seconds = step_.facts.seconds;
    const ByRank at_particles = scaled(share_of_particles(), seconds.mesh_at_particles / 2);
    ByRank at_planes(ranks());
    for (int plane = 0; plane < side; ++plane)
      at_planes[plane % ranks()] += seconds.mesh_at_planes / 3 / side;
    const int slabs = std::min(side, ranks());
    const double bytes = sizeof(float) * std::pow(side, 3) / slabs;

    std::optional<JobId> start;
    for (int phase = 0; phase < 4; ++phase) {
      const std::vector<JobId> ends = phase == 0 ? add_phase(start, at_particles, engine::shares_per_rank)
                                                 : add_phase(start, at_planes, side / slabs);
      std::vector<JobId> arrivals = ends;
      for (int rank = 0; rank < slabs && slabs > 1; ++rank) {
        const auto [send, receive] = builder_.add_message(rank, (rank + 1) % slabs, bytes);
        builder_.depend(ends[rank], send);
        arrivals[rank] = receive;
      }
      start = builder_.add_join(0);
      for (const JobId arrival : arrivals) builder_.depend(arrival, *start);
    }
    const std::vector<JobId> ends = add_phase(start, at_particles, engine::shares_per_rank);
    FieldState& mesh = state(Field::mesh);
    for (std::uint32_t cell = 0; cell < homes_.size(); ++cell) mesh.writer[cell] = ends[owner(cell)];
  }

  /// Returns where each rank's tasks join.
  std::vector<JobId> add_phase(std::optional<JobId> start, const ByRank& seconds, int tasks) {
    std::vector<JobId> ends(ranks()), jobs(tasks);
    for (int rank = 0; rank < ranks(); ++rank) {
      for (JobId& job : jobs) {
        job = builder_.add_task(rank, {.urgent = true}, seconds[rank] / tasks);
        if (start) builder_.depend(*start, job);
      }
      ends[rank] = builder_.add_join(rank);
      for (const JobId job : jobs) builder_.depend(job, ends[rank]);
    }
    return ends;
  }

  void publish(const Workload::Stage& last) {
    if (ranks() == 1) return;
    std::set<space::Regions::Id> changed;
    ByRank bytes(ranks());
    for (const Workload::Task& task : last.tasks) {
      copies_[task.cell] = {};
      if (changed.insert(homes_[task.cell].block).second) bytes[owner(task.cell)] += step_.facts.node_bytes;
    }
    builder_.run_gather(bytes);
    const double seconds =
        seconds_per_top_byte * step_.facts.node_bytes * static_cast<double>(changed.size());
    builder_.run_tasks(ByRank(ranks(), seconds), threads_);
  }

  const Workload& step_;
  const Recording::Epoch& epoch_;
  std::span<const Layout::Home> homes_;
  std::span<Copies> copies_;
  decltype(Recording::Epoch::part_bytes) part_bytes_;
  int threads_;
  Builder builder_;
  std::map<Field, FieldState> fields_;
};

}  // namespace

Schedule schedule_step(const Workload& step, const Recording::Epoch& epoch,
                       std::span<const Layout::Home> homes, const Cluster& cluster,
                       std::span<Copies> copies) {
  return StepScheduler(step, epoch, homes, cluster, copies).run();
}

}  // namespace starling::model
