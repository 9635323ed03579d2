#include "engine/dataflow.hpp"

#include <utility>

#include "base/sort_unique.hpp"
#include "engine/bundles.hpp"

namespace starling::engine {
namespace {

using Routes = std::span<const Halo::Route>;

/// A task's cost beyond its updates, in updates.
constexpr float overhead = 20;

}  // namespace

void Dataflow::FieldState::set_writer(CellId cell, tasks::TaskId task) {
  writer[cell] = task;
  written.push_back(cell);
}

void Dataflow::begin() {
  graph_.clear();
  bodies_.clear();
  jobs_.clear();
  last_waiter_.clear();
  is_timed_ = rank_.world.size() > 1 || rank_.logbook;
  mailbox_ = std::make_unique<comm::Mailbox>(rank_.world, graph_);
  for (FieldState& field : fields_) {
    for (const CellId cell : field.written) field.writer[cell] = no_task;
    field.written.clear();
    field.sends.clear();
    field.writer.resize(rank_.atlas.tree().nodes(), no_task);
    field.halo = nullptr;
    field.is_written_here = false;
  }
}

std::vector<tasks::TaskId> Dataflow::add(const Stage& stage, std::span<const CellId> cells, Body body,
                                         Parts parts) {
  for (const auto& [field, halo] : stage.reads) {
    if (halo != nullptr && std::exchange(state(field).halo, halo) == nullptr)
      exchange(state(field), halo->sources(), cells_per_message);
  }
  bodies_.push_back({std::move(body), std::move(parts)});
  const std::size_t first_job = jobs_.size();
  std::vector<tasks::TaskId> added;
  added.reserve(cells.size());
  if (stage.reads.empty() && stage.writes.empty()) {
    for (std::size_t i = 0, grain = rank_.scheduler.grain(cells.size()); i < cells.size(); i += grain) {
      const std::span some = cells.subspan(i, std::min(grain, cells.size() - i));
      for (const CellId cell : some) jobs_.push_back({&bodies_.back(), cell});
      added.push_back(add_task(stage, static_cast<std::uint32_t>(some.size()), cost_of(stage, some[0])));
    }
  } else {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      prefetch(stage, cells.subspan(i));
      added.push_back(add_cell(stage, cells[i]));
    }
  }
  for (const Field field : stage.writes) {
    for (std::size_t i = 0; i < cells.size(); ++i) state(field).set_writer(cells[i], added[i]);
    state(field).is_written_here = true;
    if (stage.joins_blocks) join_blocks(state(field), cells);
  }
  if (rank_.logbook) log_stage(stage, std::span(jobs_).subspan(first_job));
  return added;
}

// Other threads wrote what is read here, and all of them wait for this one.
[[gnu::always_inline]] inline void Dataflow::prefetch(const Stage& stage,
                                                      std::span<const CellId> coming) const {
  constexpr std::size_t soon = 6, later = 2 * soon;
  if (coming.size() <= later) return;
  __builtin_prefetch(&rank_.atlas[coming[later]].due.updates);
  for (const auto& [field, halo] : stage.reads) {
    if (halo == nullptr) continue;
    __builtin_prefetch(&halo->reader(coming[later]));
    __builtin_prefetch(halo->reader(coming[soon]).across.data());
    __builtin_prefetch(halo->reader(coming[soon]).awaited.data());
  }
}

tasks::TaskId Dataflow::add_cell(const Stage& stage, CellId cell) {
  const Bodies& bodies = bodies_.back();
  const std::uint32_t parts = bodies.parts_of(cell);
  const float estimate = cost_of(stage, cell) / static_cast<float>(parts + 1);
  const tasks::TaskId first_part = graph_.size();
  for (std::uint32_t part = 0; part < parts; ++part) {
    jobs_.push_back({&bodies, cell, part});
    wait_for_fields(stage, cell, add_task(stage, 1, estimate));
  }
  jobs_.push_back({&bodies, cell});
  const tasks::TaskId task = add_task(stage, 1, estimate);
  wait_for_fields(stage, cell, task);
  for (tasks::TaskId part = first_part; part < task; ++part) graph_.depend(part, task);
  return task;
}

// For so many of the latest jobs.
tasks::TaskId Dataflow::add_task(const Stage& stage, std::uint32_t jobs, float cost_each) {
  const auto first = static_cast<std::uint32_t>(jobs_.size()) - jobs;
  const CellId cell = jobs_[first].cell;
  const tasks::Task task{.kind = stage.kind,
                         .cost = cost_each * static_cast<float>(jobs),
                         .home = rank_.atlas.home(cell),
                         .urgent = stage.urgent,
                         .turn = stage.turns.empty() ? 0 : stage.turns[cell]};
  return graph_.add(task, [this, first, jobs](tasks::WorkerId worker) {
    do_jobs(std::span(jobs_).subspan(first, jobs), worker);
  });
}

float Dataflow::cost_of(const Stage& stage, CellId cell) const {
  const Summary& summary = rank_.atlas[cell];
  return stage.cost * (static_cast<float>(stage.visits_all ? summary.count : summary.due.updates) + overhead);
}

void Dataflow::join_blocks(FieldState& field, std::span<const CellId> cells) {
  for (const CellId cell : cells) {
    const BlockId block = rank_.atlas.block_of(cell);
    if (field.writer[block] == no_task) {
      const tasks::Task join{.kind = "plan", .home = rank_.atlas.home(cell), .urgent = true};
      field.set_writer(block, graph_.add(join, [](tasks::WorkerId) {}));
    }
    if (block != cell) graph_.depend(field.writer[cell], field.writer[block]);
  }
}

void Dataflow::wait_for_fields(const Stage& stage, CellId cell, tasks::TaskId task) {
  for (const auto& [field, halo] : stage.reads) {
    if (halo == nullptr) {
      wait_for(state(field), cell, task);
      continue;
    }
    const Halo::Reader& reader = halo->reader(cell);
    for (const CellId source : reader.across) wait_for(state(field), source, task);
    if (state(field).is_written_here) {
      for (const CellId source : reader.awaited) wait_for(state(field), source, task);
    }
  }
  for (const Field field : stage.writes) wait_for(state(field), cell, task);
}

void Dataflow::adopt(Field field, std::span<const CellId> cells, tasks::TaskId writer) {
  for (const CellId cell : cells) state(field).set_writer(cell, writer);
  state(field).is_written_here = true;
}

void Dataflow::add_release(Field field, std::span<const tasks::TaskId> readers,
                           std::function<void()> release) {
  const tasks::TaskId last = graph_.add({.kind = "release", .urgent = true},
                                        [release = std::move(release)](tasks::WorkerId) { release(); });
  for (const tasks::TaskId reader : readers) graph_.depend(reader, last);
  for (const tasks::TaskId send : state(field).sends) graph_.depend(send, last);
}

void Dataflow::reply(Field field, const Halo& halo) {
  exchange(state(field), halo.replies(), rank_.atlas.cells());
  if (rank_.logbook) rank_.logbook->step.stages.back().replies = field;
}

void Dataflow::vote(std::span<const tasks::TaskId> tasks, std::function<bool()> mine, bool& answer) {
  mailbox_->any(tasks, std::move(mine), answer);
  if (rank_.logbook) rank_.logbook->step.stages.back().votes = true;
}

void Dataflow::exchange(FieldState& field, const Halo::Routes& routes, std::size_t bundle_size) {
  const auto ends = [&](const Halo::Route& route) { return std::pair(rank_.world.rank(), route.peer); };
  for (const Routes bundle : bundle_in_turns(Routes(routes.exports), bundle_size, ends)) {
    const tasks::TaskId send = mailbox_->send(bundle[0].peer, [this, &field, bundle](comm::Bytes& bytes) {
      comm::Writer writer(bytes);
      bytes.reserve(bundle.size() * field.bytes_per_cell);
      for (const Halo::Route& route : bundle) field.pack(route.cell, writer);
      field.bytes_per_cell = 5 * bytes.size() / (4 * bundle.size());
      rank_.count_message(bytes);
    });
    for (const Halo::Route& route : bundle) wait_for(field, route.cell, send);
    field.sends.push_back(send);
  }
  for (const Routes bundle : bundle_in_turns(Routes(routes.imports), bundle_size, ends)) {
    const tasks::TaskId receive =
        mailbox_->receive(bundle[0].peer, [&field, bundle](std::span<const std::byte> bytes) {
          comm::Reader reader(bytes);
          for (const Halo::Route& route : bundle) field.unpack(route.cell, reader);
        });
    for (const Halo::Route& route : bundle) field.set_writer(route.cell, receive);
  }
}

void Dataflow::wait_for(const FieldState& field, CellId cell, tasks::TaskId task) {
  const tasks::TaskId writer = field.writer[cell];
  if (writer == no_task) return;
  if (writer >= last_waiter_.size()) last_waiter_.resize(graph_.size(), no_task);
  if (std::exchange(last_waiter_[writer], task) != task) graph_.depend(writer, task);
}

void Dataflow::do_jobs(std::span<Job> jobs, tasks::WorkerId worker) const {
  // A model would hold up all ranks for each moment in which a recorded task lost its core.
  const auto now = rank_.sharing.shares_cores || rank_.logbook ? processor_seconds : wall_seconds;
  double last = is_timed_ ? now() : 0;
  for (Job& job : jobs) {
    if (job.part) {
      job.bodies->parts.body(job.cell, *job.part, worker);
    } else {
      job.bodies->own(job.cell, worker);
    }
    if (!is_timed_) continue;
    const double start = std::exchange(last, now());
    job.seconds = static_cast<float>(last - start);
    std::atomic_ref(rank_.cell(job.cell).work.at(tier_)) += job.seconds;
  }
}

void Dataflow::run(std::size_t tier) {
  tier_ = tier;
  rank_.scheduler.run(graph_, mailbox_.get());
  if (!is_timed_) return;
  for (const Job& job : jobs_) rank_.effort.seconds += job.seconds;
  rank_.effort.most_seconds = rank_.effort.seconds;
  if (rank_.logbook) log_graph();
}

void Dataflow::log_stage(const Stage& stage, std::span<const Job> jobs) {
  const Logbook::Pause pause(*rank_.logbook);
  Workload::Stage& logged = rank_.logbook->step.stages.emplace_back();
  logged.urgent = stage.urgent;
  logged.writes = stage.writes;
  const Halo* reach = nullptr;
  for (const auto& [field, halo] : stage.reads) {
    logged.reads.push_back({field, halo != nullptr});
    if (halo != nullptr) reach = halo;
  }
  for (const Job& job : jobs) {
    const std::size_t before = logged.sources.size();
    if (reach != nullptr) {
      const Halo::Reader& reader = reach->reader(job.cell);
      for (const auto* sources : {&reader.across, &reader.near}) {
        for (const CellId source : *sources) logged.sources.push_back(rank_.atlas.number(source));
      }
    }
    logged.tasks.push_back(
        {rank_.atlas.number(job.cell), static_cast<std::uint32_t>(logged.sources.size() - before),
         cost_of(stage, job.cell) / static_cast<float>(job.bodies->parts_of(job.cell) + 1)});
  }
}

void Dataflow::log_graph() {
  Logbook& logbook = *rank_.logbook;
  const Logbook::Pause pause(logbook);
  auto job = jobs_.begin();
  for (Workload::Stage& stage : std::span(logbook.step.stages).last(bodies_.size())) {
    for (Workload::Task& task : stage.tasks) {
      if (stage.replies != Field::count) log_part(stage.replies, job->cell);
      task.seconds = (job++)->seconds;
    }
  }
  logbook.step.stages.back().ends_graph = true;

  for (std::size_t index = 0; index < fields_.size(); ++index) {
    const auto field = static_cast<Field>(index);
    if (state(field).halo == nullptr) continue;
    std::vector<CellId> read;
    for (const CellId cell : state(field).halo->readers()) {
      const Halo::Reader& reader = state(field).halo->reader(cell);
      for (const auto* sources : {&reader.across, &reader.near})
        read.insert(read.end(), sources->begin(), sources->end());
    }
    sort_unique(read);
    for (const CellId id : read) log_part(field, id);
  }
}

void Dataflow::log_part(Field field, CellId id) {
  comm::Bytes bytes;
  comm::Writer writer(bytes);
  state(field).pack(id, writer);
  rank_.logbook->step.parts.push_back(
      {field, rank_.atlas.number(id), static_cast<std::uint32_t>(bytes.size())});
}

}  // namespace starling::engine
