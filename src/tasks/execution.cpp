#include "tasks/execution.hpp"

#include <fmt/format.h>

#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "numa/placement.hpp"

namespace starling::tasks {
namespace {

using std::chrono::microseconds;

// An idle worker spins, then yields to whoever shares its core, then sleeps.
constexpr microseconds spin_until{2};
constexpr microseconds yield_until{500};
constexpr microseconds nap_between_polls{50};

}  // namespace

Execution::Execution(std::span<const unsigned> nodes, Stealing stealing, Tracer& tracer)
    : tracer_(tracer), workers_(nodes.size()), queues_(nodes, stealing) {
  for (WorkerId id = 0; id < workers_.size(); ++id) workers_[id].id = id;
}

void Execution::reserve(std::size_t tasks, std::size_t dependencies) {
  Graph graph;
  while (graph.size() < std::max<std::size_t>(tasks, 2)) graph.add({}, [](WorkerId) {});
  for (std::size_t i = 0; i < dependencies; ++i) graph.depend(0, 1);
  prepare(graph, nullptr, false);
  queues_.close();
  for (Worker& worker : workers_) worker.ended.reserve(1);
}

void Execution::prepare(const Graph& graph, Poller* poller, bool alone) {
  graph_ = &graph;
  poller_ = poller;
  alone_ = alone;
  unfinished_ = graph.size();
  unreported_ = graph.events();

  successors_.assign(graph.size(), graph.dependencies());
  priorities_.assign(graph, successors_, alone ? 1 : workers_.size());
  has_conflicts_ = !alone && !graph.conflicts().empty();
  if (has_conflicts_) conflicts_.assign(graph);
  blockers_.assign(graph.size(), 0);
  parts_taken_.assign(graph.size(), 0);
  for (const Link& dependency : graph.dependencies()) ++blockers_[dependency.target];
  if (graph.events() > 0) {
    milestones_.assign(graph.size(), 0);
    if (tracer_.tracing()) unblocked_at_.resize(graph.size());
  }

  queues_.open(graph.size(), alone);
  for (TaskId task = 0; task < graph.size(); ++task) {
    if (blockers_[task] > 0) continue;
    if (graph.is_event(task)) {
      unblock(workers_[0], task);
    } else {
      queues_.stock(graph.task(task).home, priorities_.ticket(task));
    }
  }
}

void Execution::work(WorkerId worker) noexcept {
  Worker& self = workers_[worker];
  try {
    std::optional<Clock::time_point> idle_since;
    while (!queues_.closed()) {
      if (unreported_ > 0) poll(self);
      if (const std::optional<Ticket> ticket = queues_.pop(worker)) {
        execute(self, priorities_.task(*ticket));
        idle_since.reset();
      } else if (idle_since) {
        rest(worker, Clock::now() - *idle_since);
      } else {
        idle_since = Clock::now();
      }
    }
  } catch (...) {
    self.ended.clear();
    const std::lock_guard lock(failure_mutex_);
    if (!failure_) failure_ = std::current_exception();
    queues_.close();
  }
}

void Execution::rethrow_failure() {
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Execution::execute(Worker& worker, TaskId task) {
  if (has_conflicts_ && !conflicts_.acquire(task)) return;

  const std::uint32_t parts = graph_->parts(task), part = parts > 1 ? parts_taken_[task]++ : 0;
  if (parts > 1 && part == 0) blockers_[task] = parts;
  if (part + 1 < parts) enqueue(task);

  const Clock::time_point start = Clock::now();
  graph_->run(task, part, worker.id);
  Span span{graph_->task(task).kind, start, Clock::now()};
  if (tracer_.tracing() && !alone_) {
    const auto home = static_cast<WorkerId>(numa::worker_at(graph_->task(task).home, workers_.size()));
    if (home != worker.id) span.stolen_from = home;
  }
  tracer_.add_task(worker.id, span);
  if (parts > 1 && !count_down(blockers_[task])) return;

  if (has_conflicts_) {
    worker.granted.clear();
    conflicts_.release(task, worker.granted);
    for (const TaskId next : worker.granted) enqueue(next);
  }
  worker.ended.push_back(task);
  propagate(worker);
}

void Execution::poll(Worker& worker) {
  std::unique_lock lock(poll_mutex_, std::try_to_lock);
  if (!lock || unreported_ == 0) return;

  happened_.clear();
  poller_->poll(happened_);
  for (const TaskId event : happened_) {
    if (event >= graph_->size() || !graph_->is_event(event) ||
        (std::atomic_ref(milestones_[event]).load() & reported) != 0) {
      throw std::logic_error(
          fmt::format("The poller reported task {}, which is no outstanding event.", event));
    }
    --unreported_;
    reach(worker, event, reported);
  }
  lock.unlock();
  propagate(worker);
}

void Execution::rest(WorkerId worker, Clock::duration idle) {
  if (idle < spin_until) return;
  if (idle < yield_until) {
    std::this_thread::yield();
  } else {
    // Nothing wakes a sleeper when an event happens.
    queues_.sleep(worker, unreported_ > 0 ? std::optional(nap_between_polls) : std::nullopt);
  }
}

/// A loop and not a recursion, because one event may end a chain of others.
void Execution::propagate(Worker& worker) {
  while (!worker.ended.empty()) {
    const TaskId task = worker.ended.back();
    worker.ended.pop_back();
    for (const TaskId next : successors_[task]) {
      if (count_down(blockers_[next])) unblock(worker, next);
    }
    if (count_down(unfinished_)) queues_.close();
  }
}

void Execution::unblock(Worker& worker, TaskId task) {
  if (graph_->is_event(task)) {
    if (tracer_.tracing()) unblocked_at_[task] = Clock::now();
    reach(worker, task, unblocked);
  } else {
    enqueue(task);
  }
}

void Execution::reach(Worker& worker, TaskId event, Milestone milestone) {
  if (std::atomic_ref(milestones_[event]).fetch_or(milestone) == 0) return;
  if (tracer_.tracing()) {
    tracer_.add_event(worker.id, {graph_->task(event).kind, unblocked_at_[event], Clock::now()});
  }
  worker.ended.push_back(event);
}

void Execution::enqueue(TaskId task) { queues_.push(graph_->task(task).home, priorities_.ticket(task)); }

/// Whether the counter reached zero. Whoever brings it there sees the writes of all who counted before.
bool Execution::count_down(std::uint32_t& counter) const {
  if (alone_) return --counter == 0;
  return std::atomic_ref(counter).fetch_sub(1, std::memory_order_acq_rel) == 1;
}

}  // namespace starling::tasks
