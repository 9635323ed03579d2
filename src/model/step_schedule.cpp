#include "model/step_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/sort_unique.hpp"
#include "domain/summary.hpp"
#include "exchange/bundles.hpp"
#include "exchange/dependencies.hpp"
#include "mesh/slabs.hpp"
#include "model/builder.hpp"
#include "space/kd_order.hpp"
#include "tasks/scheduler.hpp"

namespace starling::model {
namespace {

using engine::DataId;
using Stages = std::span<const Workload::Stage>;
using ByRank = std::vector<double>;

/// For each byte of a changed top leaf, every rank's time to merge the top of the tree and to look for work
/// in it.
constexpr double seconds_per_top_byte = 1e-8;

/// The part of that which the main thread takes alone.
constexpr double serial_share_of_top = 0.04;

/// What having peers adds to the time of the main thread: in each step, and for each cell at either end of a
/// message.
constexpr double serial_seconds_per_step = 250e-6;
constexpr double serial_seconds_per_route = 0.11e-6;

/// And in a rebuild, for each top leaf of any rank.
constexpr double serial_seconds_per_top_leaf = 1e-6;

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

bool reads_sources(const Workload::Stage& stage) {
  return std::ranges::count(stage.reads, DataId::sources, &Workload::Read::data) > 0;
}

ByRank scaled(ByRank values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

class StepScheduler {
 public:
  StepScheduler(const Workload& step, const Recording::Epoch& epoch, std::span<const Layout::Home> homes,
                const Cluster& cluster, std::span<Copies> copies)
      : step_(step), epoch_(epoch), homes_(homes), copies_(copies), builder_(cluster.ranks, cluster.threads) {
    for (const auto& [data, cell, bytes] : step.parts) {
      part_bytes_[data].resize(homes.size());
      part_bytes_[data].at(cell) = bytes;
    }
  }

  Schedule run() && {
    const Workload::Facts& facts = step_.facts;
    const auto share = [&](double per_source) {
      return facts.has_new_cells ? share_of_particles() : share_of_tasks(per_source);
    };
    builder_.run_tasks(scaled(share(0), facts.seconds.serial), 1);
    if (ranks() > 1) builder_.run_tasks(ByRank(ranks(), serial_seconds_for_peers()), 1);
    if (facts.has_new_cells) {
      add_by_top_leaf(std::nullopt, facts.seconds.other_tasks);
      builder_.end_graphs();
    } else {
      run_loops(scaled(share(0.1), facts.seconds.other_tasks));
    }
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

  using Node = engine::Dependencies::Node;

  [[nodiscard]] int ranks() const { return builder_.ranks(); }
  [[nodiscard]] int owner(std::uint32_t cell) const { return homes_[cell].rank; }

  [[nodiscard]] double serial_seconds_for_peers() const {
    if (!step_.facts.has_new_cells) return serial_seconds_per_step;
    double top_leaves = 0;
    for (std::uint32_t cell = 0; cell < homes_.size(); cell = top_leaf_around(cell).end) ++top_leaves;
    return serial_seconds_per_step + top_leaves * serial_seconds_per_top_leaf;
  }

  /// Several loops, of which the scheduler keeps the short ones on one thread.
  void run_loops(ByRank seconds) {
    ByRank alone = seconds;
    for (int rank = 0; rank < ranks(); ++rank) {
      alone[rank] = std::min(seconds[rank], 1e-9 * tasks::Scheduler::inline_cost);
      seconds[rank] -= alone[rank];
    }
    builder_.run_tasks(alone, 1);
    builder_.run_tasks(seconds, builder_.threads());
  }

  [[nodiscard]] ByRank share_of_particles() const {
    ByRank counts(ranks());
    double total = 0;
    for (const Workload::Place& place : epoch_.cells) {
      counts[owner(place.cell)] += place.count;
      total += place.count;
    }
    return scaled(counts, 1 / total);
  }

  /// Of the cells' tasks, which each count as 1 and so much for each source.
  [[nodiscard]] ByRank share_of_tasks(double per_source) const {
    ByRank weights(ranks());
    for (const Workload::Stage& stage : step_.stages) {
      for (const Workload::Task& task : stage.tasks) {
        if (!stage.writes.empty() && !is_part(stage, task))
          weights[owner(task.cell)] += 1 + per_source * task.sources;
      }
    }
    const double total = std::reduce(weights.begin(), weights.end());
    return total > 0 ? scaled(weights, 1 / total) : share_of_particles();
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
    swap_remote_trees(stages, routes);
    swap_requests(routes);
    dependencies_ = {};
    further_nodes_.clear();
    for (const Workload::Stage& stage : stages) {
      for (const Workload::Read& read : stage.reads) dependencies_.fit(read.data, homes_.size());
      for (const DataId data : stage.writes) dependencies_.fit(data, homes_.size());
    }
    for (std::size_t i = 0; i < stages.size(); ++i) {
      if (reads_sources(stages[i]))
        std::erase_if(routes[i], [&](const Route& route) { return !needs_copy(route, &Copies::sources); });
    }
    prepare_messages(routes);
    for (std::size_t i = 0; i < stages.size(); ++i) {
      for (const auto& [data, of_sources] : stages[i].reads) {
        if (data == DataId::mesh && step_.facts.mesh_side > 0) add_mesh();
        if (!of_sources) continue;
        join_top_leaves(data);
        exchange(data, routes[i], engine::for_readers);
      }
      add_stage(stages[i]);
      if (stages[i].votes) add_vote();
      if (stages[i].replies)
        exchange(*stages[i].replies, replies_of(stages[i]), engine::for_replies(step_.facts.tier));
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

  void swap_remote_trees(Stages stages, std::span<const std::vector<Route>> routes_by_stage) {
    std::vector<Route> opened, reached;
    for (std::size_t i = 0; i < stages.size(); ++i) {
      std::ranges::copy(routes_by_stage[i], std::back_inserter(reads_sources(stages[i]) ? opened : reached));
      if (stages[i].replies) std::ranges::copy(replies_of(stages[i]), std::back_inserter(reached));
    }
    constexpr double summary_bytes = sizeof(engine::Summary);
    send_remote_trees(std::move(opened), &Copies::multipoles, 2 * (step_.facts.node_bytes - summary_bytes));
    send_remote_trees(std::move(reached), &Copies::summary, summary_bytes);
    builder_.end_graphs();
  }

  /// Of the top leaves that hold the routes' cells, for all of their cells that have changed.
  void send_remote_trees(std::vector<Route> routes, std::vector<int> Copies::* part, double bytes_per_cell) {
    sort_unique(routes);
    struct Update {
      std::pair<int, int> ends;
      space::Range cells;
      std::size_t changed = 0;
    };
    std::vector<Update> updates;
    for (Route past{}; const Route& route : routes) {
      if (route < past) continue;
      Update update{{route.from, route.to}, top_leaf_around(route.cell)};
      past = {route.from, route.to, update.cells.end};
      for (std::uint32_t cell = update.cells.begin; cell < update.cells.end; ++cell)
        update.changed += needs_copy({route.from, route.to, cell}, part) ? 1 : 0;
      if (update.changed > 0 && update.cells.size() > 1) updates.push_back(update);
    }
    for (const std::span<const Update> message : engine::bundle_top_leaves(
             std::span<const Update>(updates), std::mem_fn(&Update::ends),
             [](const Update& update) { return update.cells.begin; },
             [](const Update& update) { return update.cells.size(); })) {
      double bytes = 0;
      for (const Update& update : message) bytes += bytes_per_cell * static_cast<double>(update.changed);
      builder_.add_message(message[0].ends.first, message[0].ends.second, bytes);
    }
  }

  [[nodiscard]] space::Range top_leaf_around(std::uint32_t cell) const {
    space::Range cells{cell, cell + 1};
    while (cells.begin > 0 && homes_[cells.begin - 1].top_leaf == homes_[cell].top_leaf) --cells.begin;
    while (cells.end < homes_.size() && homes_[cells.end].top_leaf == homes_[cell].top_leaf) ++cells.end;
    return cells;
  }

  void swap_requests(std::span<const std::vector<Route>> routes_by_stage) {
    std::map<std::pair<int, int>, double> bytes;
    for (const auto& [from, to, cell] : routes_by_stage | std::views::join) bytes[{to, from}] += sizeof cell;
    for (const auto& [pair, size] : bytes) builder_.add_message(pair.first, pair.second, size);
    builder_.end_graphs();
  }

  void prepare_messages(std::span<const std::vector<Route>> routes_by_stage) {
    ByRank seconds(ranks());
    for (const auto& [from, to, cell] : routes_by_stage | std::views::join) {
      for (const int rank : {from, to}) seconds[rank] += serial_seconds_per_route;
    }
    builder_.run_tasks(seconds, 1);
  }

  /// All ranks share one numbering of nodes: the cells, and after them each top leaf and each rank's copy of
  /// a cell.
  Node further_node(std::uint32_t number, int rank) {
    return further_nodes_
        .try_emplace(std::uint64_t{number} << 32U | static_cast<std::uint32_t>(rank),
                     homes_.size() + further_nodes_.size())
        .first->second;
  }
  Node copy_of(std::uint32_t cell, int rank) { return further_node(cell, rank); }
  Node top_leaf_of(std::uint32_t cell) { return further_node(homes_[cell].top_leaf, -1); }

  void set_writer(DataId data, Node node, JobId job) {
    dependencies_.fit(data, node + 1);
    dependencies_.set_writer(data, node, job);
  }

  void wait_for(DataId data, Node node, JobId job) {
    dependencies_.wait_for(data, node, [&](JobId writer) { builder_.depend(writer, job); });
  }

  void join_top_leaves(DataId data) {
    std::map<Node, JobId> joins;
    for (std::uint32_t cell = 0; cell < homes_.size(); ++cell) {
      dependencies_.wait_for(data, cell, [&](JobId writer) {
        const auto [join, is_new] = joins.try_emplace(top_leaf_of(cell));
        if (is_new) join->second = builder_.add_join(owner(cell));
        builder_.depend(writer, join->second);
      });
    }
    for (const auto& [top_leaf, join] : joins) set_writer(data, top_leaf, join);
  }

  void exchange(DataId data, std::span<const Route> routes, engine::MessagePolicy policy) {
    const auto ends = [](const Route& route) { return std::pair(route.from, route.to); };
    for (const std::span<const Route> bundle : engine::bundle_in_turns(routes, policy.cells, ends)) {
      const auto [from, to] = ends(bundle[0]);
      double bytes = 0;
      for (const Route& route : bundle) bytes += part_bytes_.at(data)[route.cell];
      const auto [send, receive] = builder_.add_message(from, to, bytes, policy.haste);
      for (const Route& route : bundle) {
        wait_for(data, route.cell, send);
        set_writer(data, copy_of(route.cell, to), receive);
      }
    }
  }

  void add_stage(const Workload::Stage& stage) {
    std::vector<JobId> parts;
    for_each_task(stage, [&](const Workload::Task& task, std::span<const std::uint32_t> sources) {
      const int rank = owner(task.cell);
      const JobId job =
          builder_.add_task(rank, {.cost = task.estimate, .urgent = stage.urgent}, task.seconds);
      std::vector<Node> copies, own;
      for (const std::uint32_t cell : sources)
        owner(cell) == rank ? own.push_back(top_leaf_of(cell)) : copies.push_back(copy_of(cell, rank));
      std::vector<JobId> awaited = is_part(stage, task) ? std::vector<JobId>() : std::exchange(parts, {});
      dependencies_.wait_for_accesses(
          stage, task.cell, [&](const Workload::Read&) { return engine::Dependencies::Sources{copies, own}; },
          [&](JobId writer) { awaited.push_back(writer); });
      sort_unique(awaited);
      for (const JobId before : awaited) builder_.depend(before, job);
      if (is_part(stage, task)) return parts.push_back(job);
      for (const DataId data : stage.writes) set_writer(data, task.cell, job);
      if (!stage.writes.empty()) copies_[task.cell].summary.clear();  // It will be kicked.
    });
    for (const DataId data : stage.writes) dependencies_.mark_written(data);
  }

  void add_vote() {
    std::vector<JobId> votes(ranks());
    for (int rank = 0; rank < ranks(); ++rank) votes[rank] = builder_.add_join(rank);
    for (std::uint32_t cell = 0; cell < homes_.size(); ++cell)
      wait_for(DataId::densities, cell, votes[owner(cell)]);
    builder_.add_gather(votes, ByRank(ranks()));
  }

  /// Deposit, three passes over the planes, and forces. After each but the last, all ranks wait for a
  /// transposition, which one message from each stands for. Teams that share planes make two more.
  void add_mesh() {
    const int side = step_.facts.mesh_side;
    const Workload::Seconds& seconds = step_.facts.seconds;
    const int team_size = mesh::Slabs::team_size_for(side, ranks()),
              teams = std::min(ranks() / team_size, side);
    const int slabs = teams * team_size;
    std::vector<std::vector<double>> at_planes(ranks());
    for (int part = 0; part < side * team_size; ++part)
      at_planes[part % slabs].push_back(seconds.mesh_at_planes / 3 / side / team_size);
    const double bytes = sizeof(float) * std::pow(side, 3) / slabs;

    std::optional<JobId> start;
    for (int phase = 0; phase < 4; ++phase) {
      const double volume = team_size > 1 && phase % 2 == 1 ? 2 * bytes : bytes;
      const std::vector<JobId> ends =
          phase == 0 ? add_by_top_leaf(start, seconds.mesh_at_particles / 2) : add_phase(start, at_planes);
      std::vector<JobId> arrivals = ends;
      for (int rank = 0; rank < slabs && slabs > 1; ++rank) {
        const auto [send, receive] = builder_.add_message(rank, (rank + 1) % slabs, volume);
        builder_.depend(ends[rank], send);
        arrivals[rank] = receive;
      }
      start = builder_.add_join(0);
      for (const JobId arrival : arrivals) builder_.depend(arrival, *start);
    }
    const std::vector<JobId> ends = add_by_top_leaf(start, seconds.mesh_at_particles / 2);
    for (std::uint32_t cell = 0; cell < homes_.size(); ++cell)
      set_writer(DataId::mesh, cell, ends[owner(cell)]);
  }

  /// Shares out `seconds` among the top leaves, by their particles.
  std::vector<JobId> add_by_top_leaf(std::optional<JobId> start, double seconds) {
    std::map<std::pair<int, space::Regions::Id>, double> counts;
    double total = 0;
    for (const Workload::Place& place : epoch_.cells) {
      counts[{owner(place.cell), homes_[place.cell].top_leaf}] += place.count;
      total += place.count;
    }
    std::vector<std::vector<double>> tasks(ranks());
    for (const auto& [top_leaf, count] : counts) tasks[top_leaf.first].push_back(seconds * count / total);
    return add_phase(start, tasks);
  }

  /// Takes the seconds of each rank's `tasks`, and returns where they join.
  std::vector<JobId> add_phase(std::optional<JobId> start, const std::vector<std::vector<double>>& tasks) {
    std::vector<JobId> ends(ranks());
    for (int rank = 0; rank < ranks(); ++rank) {
      std::vector<JobId> jobs;
      for (const double seconds : tasks[rank])
        jobs.push_back(
            builder_.add_task(rank, {.cost = static_cast<float>(1e9 * seconds), .urgent = true}, seconds));
      ends[rank] = builder_.add_join(rank);
      for (const JobId job : jobs) {
        if (start) builder_.depend(*start, job);
        builder_.depend(job, ends[rank]);
      }
      if (start) builder_.depend(*start, ends[rank]);
    }
    return ends;
  }

  void publish(const Workload::Stage& last) {
    if (ranks() == 1) return;
    std::set<space::Regions::Id> changed;
    ByRank bytes(ranks());
    for (const Workload::Task& task : last.tasks) {
      copies_[task.cell].multipoles.clear();
      copies_[task.cell].sources.clear();
      if (changed.insert(homes_[task.cell].top_leaf).second)
        bytes[owner(task.cell)] += step_.facts.node_bytes;
    }
    builder_.run_gather(bytes);
    const double seconds =
        seconds_per_top_byte * step_.facts.node_bytes * static_cast<double>(changed.size());
    builder_.run_tasks(ByRank(ranks(), serial_share_of_top * seconds), 1);
    run_loops(ByRank(ranks(), (1 - serial_share_of_top) * seconds));
  }

  const Workload& step_;
  const Recording::Epoch& epoch_;
  std::span<const Layout::Home> homes_;
  std::span<Copies> copies_;
  std::map<DataId, std::vector<std::uint32_t>> part_bytes_;  ///< By cell.
  Builder builder_;
  engine::Dependencies dependencies_;
  std::unordered_map<std::uint64_t, Node> further_nodes_;
};

}  // namespace

Schedule schedule_step(const Workload& step, const Recording::Epoch& epoch,
                       std::span<const Layout::Home> homes, const Cluster& cluster,
                       std::span<Copies> copies) {
  return StepScheduler(step, epoch, homes, cluster, copies).run();
}

}  // namespace starling::model
