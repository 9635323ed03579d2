#include "exchange/dataflow.hpp"

#include <numeric>
#include <ranges>
#include <utility>

#include "exchange/bundles.hpp"

namespace starling::engine {
namespace {

using Routes = std::span<const Halo::Route>;

/// A task's cost beyond its updates, in updates.
constexpr float overhead = 20;

}  // namespace

void Dataflow::begin() {
  earlier_tasks_ += graph().size();
  post_.clear();
  stages_.clear();
  is_timed_ = rank_.world.size() > 1 || rank_.recorder;
  for (DataState& field : fields_) {
    field.sends.clear();
    field.receives.clear();
    field.writer.resize(std::max<std::size_t>(field.writer.size(), rank_.tree.topology().nodes()));
    field.halo = nullptr;
    field.is_written_here = false;
  }
}

std::vector<tasks::TaskId> Dataflow::add(const Stage& stage, std::span<const CellId> cells, Body body,
                                         Parts parts) {
  for (const auto& [field, halo] : stage.reads) {
    if (halo != nullptr && std::exchange(state(field).halo, halo) == nullptr)
      exchange(field, halo->sources(), for_readers);
  }
  Jobs& jobs = stages_.emplace_back(cells, std::move(body), std::move(parts));
  if (rank_.recorder) log_stage(stage, jobs);

  const tasks::TaskId first = graph().size();
  if (stage.reads.empty() && stage.writes.empty()) {
    add_loop(stage, jobs);
  } else {
    add_cells(stage, jobs);
  }
  std::vector<tasks::TaskId> ends(graph().size() - first);
  std::iota(ends.begin(), ends.end(), first);
  for (const DataId field : stage.writes) {
    state(field).is_written_here = true;
    if (stage.joins_top_leaves) ends = join_top_leaves(state(field), cells, first);
  }
  return ends;
}

tasks::Task Dataflow::describe(const Stage& stage, CellId cell, std::uint32_t parts) const {
  const Summary& summary = rank_.tree[cell];
  const auto size = static_cast<float>(stage.visits_all ? summary.count : summary.due.updates);
  const float cost = stage.cost_in ? std::max(stage.cost, stage.cost_in(rank_.cell(cell))) : stage.cost;
  return {.kind = stage.kind,
          .cost = cost * (size + overhead) / static_cast<float>(parts + 1),
          .home = rank_.tree.home(cell),
          .urgent = stage.urgent,
          .turn = stage.turns.empty() ? 0 : stage.turns[cell]};
}

void Dataflow::add_loop(const Stage& stage, Jobs& jobs) {
  jobs.loop.emplace(jobs.cells.size(),
                    [this, &jobs](std::size_t begin, std::size_t end, tasks::WorkerId worker) {
                      double since = read_clock();
                      for (std::size_t i = begin; i < end; ++i) {
                        jobs.own(jobs.cells[i], worker);
                        charge(jobs, i, 0, since, worker);
                      }
                    });
  jobs.loop->add_to(graph(), rank_.scheduler.workers(),
                    [&](std::size_t i) { return describe(stage, jobs.cells[i]); });
}

void Dataflow::add_cells(const Stage& stage, Jobs& jobs) {
  const tasks::TaskId first = graph().add_blanks(jobs.cells.size());
  jobs.parts_left.resize(jobs.cells.size());
  const auto index = static_cast<std::uint32_t>(stages_.size() - 1);
  find_links(jobs.cells.size(), 300, [&](std::size_t place, Worker& worker) {
    const auto i = static_cast<std::uint32_t>(place);
    const CellId cell = jobs.cells[i];
    const std::uint32_t parts = jobs.parts_left[i] = jobs.parts_of(cell);
    const auto run = [this, index, i](std::uint32_t part, tasks::WorkerId id) {
      run_part(stages_[index], i, part, id);
    };
    graph().define(first + i, describe(stage, cell, parts), {run, std::max(parts, 1U)});
    wait_for_fields(stage, cell, first + i, worker);
    for (const DataId field : stage.writes) set_writer(state(field), cell, first + i);
  });
}

std::vector<tasks::TaskId> Dataflow::join_top_leaves(DataState& field, std::span<const CellId> cells,
                                                     tasks::TaskId first) {
  std::vector<tasks::TaskId> joins;
  for (tasks::TaskId task = first; const std::span<const CellId> some : rank_.tree.by_top_leaf(cells)) {
    const tasks::TaskId join = joins.emplace_back(graph().add(
        {.kind = "plan", .home = rank_.tree.home(some[0]), .urgent = true}, [](tasks::WorkerId) {}));
    for (const tasks::TaskId end = task + some.size(); task < end; ++task) graph().depend(task, join);
    set_writer(field, rank_.tree.top_leaf_of(some[0]), join);
  }
  return joins;
}

void Dataflow::adopt(DataId field, std::span<const CellId> cells, tasks::TaskId writer) {
  for (const CellId cell : cells) set_writer(state(field), cell, writer);
  state(field).is_written_here = true;
}

void Dataflow::add_release(DataId field, std::span<const tasks::TaskId> readers,
                           std::function<void()> release) {
  const tasks::TaskId last = graph().add({.kind = "release", .urgent = true},
                                         [release = std::move(release)](tasks::WorkerId) { release(); });
  for (const tasks::TaskId reader : readers) graph().depend(reader, last);
  for (const tasks::TaskId send : state(field).sends) graph().depend(send, last);
}

void Dataflow::reply(DataId field, const Halo& halo) {
  exchange(field, halo.replies(), for_replies(rank_.now.tier));
  if (rank_.recorder) rank_.recorder->step.stages.back().replies = field;
}

void Dataflow::vote(std::span<const tasks::TaskId> tasks, std::function<bool()> mine, bool& answer) {
  mailbox().any(tasks, std::move(mine), answer);
  if (rank_.recorder) rank_.recorder->step.stages.back().votes = true;
}

// The tasks capture so little that they need no memory of their own.
void Dataflow::exchange(DataId name, const Halo::Routes& routes, MessagePolicy policy) {
  DataState& field = state(name);
  const auto ends = [&](const Halo::Route& route) { return std::pair(rank_.world.rank(), route.peer); };
  field.leaving = bundle_in_turns(Routes(routes.exports), policy.cells, ends);
  field.arriving = bundle_in_turns(Routes(routes.imports), policy.cells, ends);
  for (std::uint32_t i = 0; i < field.leaving.size(); ++i) {
    const auto fill = [this, name, i](comm::Bytes& bytes) {
      pack(state(name), state(name).leaving[i], bytes);
    };
    field.sends.push_back(mailbox().send(field.leaving[i][0].peer, fill, policy.haste));
  }
  for (const Routes& bundle : field.arriving) {
    field.receives.push_back(
        mailbox().receive(bundle[0].peer, [&field, &bundle](std::span<const std::byte> bytes) {
          comm::Reader reader(bytes);
          for (const Halo::Route& route : bundle) field.unpack(route.cell, reader);
        }));
  }
  find_links(std::max(field.sends.size(), field.receives.size()), 500, [&](std::size_t i, Worker& worker) {
    if (i < field.sends.size() && field.is_written_here) {
      for (const Halo::Route& route : field.leaving[i]) wait_for(field, route.cell, field.sends[i], worker);
    }
    if (i < field.receives.size()) {
      for (const Halo::Route& route : field.arriving[i]) set_writer(field, route.cell, field.receives[i]);
    }
  });
}

void Dataflow::pack(DataState& field, Routes bundle, comm::Bytes& bytes) {
  comm::Writer writer(bytes);
  bytes.reserve(bundle.size() * field.bytes_per_cell);
  for (const Halo::Route& route : bundle) field.pack(route.cell, writer);
  field.bytes_per_cell = 5 * bytes.size() / (4 * bundle.size());
  rank_.count_message(bytes);
}

void Dataflow::find_links(std::size_t count, float cost,
                          const std::function<void(std::size_t, Worker&)>& link) {
  rank_.scheduler.for_each({.kind = "plan", .cost = cost}, count,
                           [&](std::size_t i, tasks::WorkerId worker) { link(i, workers_[worker]); });
  for (Worker& worker : workers_) {
    for (const auto [before, after] : worker.links) graph().depend(before, after);
    worker.links.clear();
  }
}

void Dataflow::wait_for_fields(const Stage& stage, CellId cell, tasks::TaskId task, Worker& worker) {
  for (const auto& [field, halo] : stage.reads) {
    if (halo == nullptr) {
      wait_for(state(field), cell, task, worker);
      continue;
    }
    const Halo::Reader& reader = halo->reader(cell);
    for (const CellId source : reader.across) wait_for(state(field), source, task, worker);
    if (state(field).is_written_here) {
      for (const NodeId source : reader.awaited) wait_for(state(field), source, task, worker);
    }
  }
  for (const DataId field : stage.writes) wait_for(state(field), cell, task, worker);
}

void Dataflow::wait_for(const DataState& field, NodeId node, tasks::TaskId task, Worker& worker) const {
  if (field.writer[node] < earlier_tasks_) return;
  const auto writer = static_cast<tasks::TaskId>(field.writer[node] - earlier_tasks_);
  // A task waits for few, and its last link is the likeliest repeat.
  for (const tasks::Link& link : worker.links | std::views::reverse) {
    if (link.target != task) break;
    if (link.task == writer) return;
  }
  worker.links.push_back({writer, task});
}

void Dataflow::set_writer(DataState& field, NodeId node, tasks::TaskId task) const {
  field.writer[node] = earlier_tasks_ + task;
}

void Dataflow::run_part(Jobs& jobs, std::size_t i, std::uint32_t part, tasks::WorkerId worker) {
  const CellId cell = jobs.cells[i];
  const std::uint32_t parts = jobs.parts_of(cell);
  double since = read_clock();
  if (parts > 0) {
    jobs.parts.body(cell, part, worker);
    charge(jobs, i, part, since, worker);
    if (--std::atomic_ref(jobs.parts_left[i]) > 0) return;
  }
  jobs.own(cell, worker);
  charge(jobs, i, parts, since, worker);
}

// A model would hold up all ranks for each moment in which a recorded task lost its core.
double Dataflow::read_clock() const {
  if (!is_timed_) return 0;
  return rank_.parallel.shares_cores || rank_.recorder ? processor_seconds() : wall_seconds();
}

void Dataflow::charge(const Jobs& jobs, std::size_t i, std::uint32_t part, double& since,
                      tasks::WorkerId worker) {
  if (!is_timed_) return;
  const double start = std::exchange(since, read_clock());
  const auto seconds = static_cast<float>(since - start);
  workers_[worker].seconds += seconds;
  std::atomic_ref(rank_.cell(jobs.cells[i]).work.at(tier_)) += seconds;
  if (rank_.recorder)
    rank_.recorder->step.stages[jobs.logged_stage].tasks[jobs.logged_at[i] + part].seconds = seconds;
}

void Dataflow::run(std::size_t tier) {
  tier_ = tier;
  rank_.scheduler.run(graph(), &mailbox());
  if (!is_timed_) return;
  for (Worker& worker : workers_) rank_.load_stats.seconds += std::exchange(worker.seconds, 0);
  rank_.load_stats.most_seconds = rank_.load_stats.seconds;
  if (rank_.recorder) log_graph();
}

}  // namespace starling::engine
