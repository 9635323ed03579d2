#include "exchange/dataflow.hpp"

#include <numeric>
#include <ranges>
#include <utility>

#include "exchange/bundles.hpp"

namespace starling::engine {

void Dataflow::begin() {
  dependencies_.begin(graph().size());
  post_.clear();
  stages_.clear();
  exchanges_.clear();
  for (std::size_t i = 0; DataState & data : data_) {
    dependencies_.fit(static_cast<DataId>(i++), domain_.tree.topology().nodes());
    data.has_crossed = false;
    data.sends.clear();
    data.readers.clear();
    data.earlier_readers.reset();
  }
}

std::vector<tasks::TaskId> Dataflow::add(const Stage& stage, std::span<const CellId> cells, Body body,
                                         Parts parts) {
  for (const auto& [data, halo] : stage.reads) {
    if (halo != nullptr && !std::exchange(state(data).has_crossed, true))
      exchange(data, halo->sources(), for_readers);
  }
  for (const DataId data : stage.writes) join_readers(state(data));
  Jobs& jobs = stages_.emplace_back(stages_.size(), cells, std::move(body), std::move(parts));
  observer_.add_stage(stage, cells, [&](CellId cell) {
    return Observer::CellTasks{jobs.parts_of(cell), describe(stage, cell, jobs.parts_of(cell)).cost};
  });

  const tasks::TaskId first = graph().size();
  if (stage.reads.empty() && stage.writes.empty()) {
    add_loop(stage, jobs);
  } else {
    add_cells(stage, jobs);
  }
  std::vector<tasks::TaskId> ends(graph().size() - first);
  std::iota(ends.begin(), ends.end(), first);
  for (const Stage::Read& read : stage.reads) state(read.data).readers.push_back({first, graph().size()});
  for (const DataId data : stage.writes) {
    dependencies_.mark_written(data);
    if (stage.joins_top_leaves) ends = join_top_leaves(data, cells, first);
  }
  return ends;
}

tasks::Task Dataflow::describe(const Stage& stage, CellId cell, std::uint32_t parts) const {
  constexpr float overhead = 20;  // A task's cost beyond its updates, in updates.
  const Summary& summary = domain_.tree[cell];
  const auto size = static_cast<float>(stage.visits_all ? summary.count : summary.due.updates);
  const float cost = stage.cost_in ? std::max(stage.cost, stage.cost_in(domain_.cell(cell))) : stage.cost;
  return {.kind = stage.kind,
          .cost = cost * (size + overhead) / static_cast<float>(parts + 1),
          .home = domain_.tree.home(cell),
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
  jobs.loop->add_to(graph(), runtime_.scheduler.workers(),
                    [&](std::size_t i) { return describe(stage, jobs.cells[i]); });
}

void Dataflow::add_cells(const Stage& stage, Jobs& jobs) {
  const tasks::TaskId first = graph().add_blanks(jobs.cells.size());
  jobs.parts_left.resize(jobs.cells.size());
  const auto index = static_cast<std::uint32_t>(jobs.stage);
  find_links(jobs.cells.size(), 300, [&](std::size_t place, Worker& worker) {
    const auto i = static_cast<std::uint32_t>(place);
    const CellId cell = jobs.cells[i];
    const std::uint32_t parts = jobs.parts_left[i] = jobs.parts_of(cell);
    const auto run = [this, index, i](std::uint32_t part, tasks::WorkerId id) {
      run_part(stages_[index], i, part, id);
    };
    graph().define(first + i, describe(stage, cell, parts), {run, std::max(parts, 1U)});

    const auto sources_of = [&](const Stage::Read& read) {
      const Halo::Reader& reader = read.halo->reader(cell);
      return Dependencies::Sources{reader.across, reader.awaited};
    };
    const auto wait = [&](tasks::TaskId before) { worker.link(before, first + i); };
    dependencies_.wait_for_accesses(stage, cell, sources_of, wait);
    for (const DataId data : stage.writes) {
      if (const auto& readers = state(data).earlier_readers) wait(*readers);
      dependencies_.set_writer(data, cell, first + i);
    }
  });
}

std::vector<tasks::TaskId> Dataflow::join_top_leaves(DataId data, std::span<const CellId> cells,
                                                     tasks::TaskId first) {
  std::vector<tasks::TaskId> joins;
  for (tasks::TaskId task = first; const std::span<const CellId> some : domain_.tree.by_top_leaf(cells)) {
    const tasks::TaskId join = joins.emplace_back(graph().add(
        {.kind = "plan", .home = domain_.tree.home(some[0]), .urgent = true}, [](tasks::WorkerId) {}));
    for (const tasks::TaskId end = task + some.size(); task < end; ++task) graph().depend(task, join);
    dependencies_.set_writer(data, domain_.tree.top_leaf_of(some[0]), join);
  }
  return joins;
}

void Dataflow::join_readers(DataState& data) {
  if (data.readers.empty()) return;
  const tasks::TaskId join = graph().add({.kind = "plan", .urgent = true}, [](tasks::WorkerId) {});
  if (data.earlier_readers) graph().depend(*data.earlier_readers, join);
  for (const tasks::TaskId send : std::exchange(data.sends, {})) graph().depend(send, join);
  for (const auto [begin, end] : std::exchange(data.readers, {})) {
    for (tasks::TaskId reader = begin; reader < end; ++reader) graph().depend(reader, join);
  }
  data.earlier_readers = join;
  data.has_crossed = false;
}

void Dataflow::adopt(DataId data, std::span<const CellId> cells, tasks::TaskId writer) {
  for (const CellId cell : cells) dependencies_.set_writer(data, cell, writer);
  dependencies_.mark_written(data);
}

void Dataflow::add_release(DataId data, std::span<const tasks::TaskId> readers,
                           std::function<void()> release) {
  const tasks::TaskId last = graph().add({.kind = "release", .urgent = true},
                                         [release = std::move(release)](tasks::WorkerId) { release(); });
  for (const tasks::TaskId reader : readers) graph().depend(reader, last);
  for (const tasks::TaskId send : state(data).sends) graph().depend(send, last);
}

void Dataflow::reply(DataId data, const Halo& halo, const MessagePolicy& policy) {
  exchange(data, halo.replies(), policy);
  observer_.note_reply(data);
}

void Dataflow::vote(std::span<const tasks::TaskId> tasks, std::function<bool()> mine, bool& answer) {
  mailbox().any(tasks, std::move(mine), answer);
  observer_.note_vote();
}

// The tasks capture so little that they need no memory of their own.
void Dataflow::exchange(DataId data, const Halo::Routes& routes, const MessagePolicy& policy) {
  const auto ends = [&](const Halo::Route& route) { return std::pair(runtime_.world.rank(), route.peer); };
  const auto& [shared, leaving, arriving] =
      exchanges_.emplace_back(state(data), bundle_in_turns(Routes(routes.exports), policy.cells, ends),
                              bundle_in_turns(Routes(routes.imports), policy.cells, ends));
  const std::size_t first_send = shared.sends.size();
  for (std::uint32_t i = 0, number = exchanges_.size() - 1; i < leaving.size(); ++i) {
    const auto fill = [this, number, i](comm::Bytes& bytes) {
      pack(exchanges_[number].data, exchanges_[number].leaving[i], bytes);
    };
    shared.sends.push_back(mailbox().send(leaving[i][0].peer, fill, policy.haste));
  }
  std::vector<tasks::TaskId> receives;
  for (const Routes& bundle : arriving) {
    receives.push_back(mailbox().receive(
        bundle[0].peer, [&unpack = shared.unpack, &bundle](std::span<const std::byte> bytes) {
          comm::Reader reader(bytes);
          for (const Halo::Route& route : bundle) unpack(route.cell, reader);
        }));
    if (shared.earlier_readers) graph().depend(*shared.earlier_readers, receives.back());
  }
  const Exchange& added = exchanges_.back();
  find_links(std::max(leaving.size(), arriving.size()), 500, [&](std::size_t i, Worker& worker) {
    if (i < added.leaving.size() && dependencies_.is_written(data)) {
      const auto wait = [&](tasks::TaskId writer) { worker.link(writer, added.data.sends[first_send + i]); };
      for (const Halo::Route& route : added.leaving[i]) dependencies_.wait_for(data, route.cell, wait);
    }
    if (i < added.arriving.size()) {
      for (const Halo::Route& route : added.arriving[i])
        dependencies_.set_writer(data, route.cell, receives[i]);
    }
  });
}

void Dataflow::pack(DataState& data, Routes bundle, comm::Bytes& bytes) const {
  comm::Writer writer(bytes);
  bytes.reserve(bundle.size() * data.bytes_per_cell);
  for (const Halo::Route& route : bundle) data.pack(route.cell, writer);
  data.bytes_per_cell = 5 * bytes.size() / (4 * bundle.size());
  runtime_.count_message(bytes);
}

void Dataflow::find_links(std::size_t count, float cost,
                          const std::function<void(std::size_t, Worker&)>& link) {
  runtime_.scheduler.for_each({.kind = "plan", .cost = cost}, count,
                              [&](std::size_t i, tasks::WorkerId worker) { link(i, workers_[worker]); });
  for (Worker& worker : workers_) {
    for (const auto [before, after] : worker.links) graph().depend(before, after);
    worker.links.clear();
  }
}

// A task waits for few, and its last link is the likeliest repeat.
void Dataflow::Worker::link(tasks::TaskId before, tasks::TaskId after) {
  for (const tasks::Link& known : links | std::views::reverse) {
    if (known.target != after) break;
    if (known.task == before) return;
  }
  links.push_back({before, after});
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

double Dataflow::read_clock() const {
  if (!runtime_.plans_for_ranks()) return 0;
  return runtime_.shares_cores ? processor_seconds() : wall_seconds();
}

void Dataflow::charge(const Jobs& jobs, std::size_t i, std::uint32_t part, double& since,
                      tasks::WorkerId worker) {
  if (!runtime_.plans_for_ranks()) return;
  const double start = std::exchange(since, read_clock());
  const auto seconds = static_cast<float>(since - start);
  workers_[worker].seconds += seconds;
  std::atomic_ref(domain_.cell(jobs.cells[i]).work.at(tier_)) += seconds;
  observer_.note_time(jobs.stage, i, part, seconds);
}

void Dataflow::run(std::size_t tier) {
  tier_ = tier;
  runtime_.scheduler.run(graph(), &mailbox());
  LoadStats& load = runtime_.load_stats;
  for (Worker& worker : workers_) load.seconds += std::exchange(worker.seconds, 0);
  load.most_seconds = load.seconds;
  observer_.end_graph([this](DataId data, CellId cell) {
    comm::Bytes bytes;
    comm::Writer writer(bytes);
    state(data).pack(cell, writer);
    return bytes.size();
  });
}

}  // namespace starling::engine
