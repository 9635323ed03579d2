#include "tasks/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <stdexcept>

#include "tasks/execution.hpp"
#include "tasks/loop.hpp"
#include "tasks/thread_pool.hpp"
#include "tasks/tracer.hpp"

namespace starling::tasks {
namespace {

bool worth_sharing(const Graph& graph) {
  double cost = 0;
  for (TaskId id = 0; id < graph.size() && cost < Scheduler::inline_cost; ++id) {
    cost += graph.task(id).cost * static_cast<float>(graph.parts(id));
  }
  return cost >= Scheduler::inline_cost;
}

/// Marks the scheduler as in use, and refuses a second user.
class Claim {
 public:
  explicit Claim(std::atomic<bool>& in_use) : in_use_(in_use) {
    if (in_use_.exchange(true)) throw std::logic_error("A task cannot start a run of its own scheduler.");
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { in_use_ = false; }

 private:
  std::atomic<bool>& in_use_;
};

}  // namespace

struct Scheduler::State {
  explicit State(const SchedulerOptions& options)
      : pool(options.threads, options.pinning),
        memory(options.memory, pool.system_nodes(), options.quiet),
        tracer(options.threads, options.trace ? trace_limit : 0),
        execution(pool.nodes(), options.stealing, tracer) {}

  void run(const Graph& graph, Poller* poller) {
    if (graph.size() == 0) return;
    if (graph.events() > 0 && poller == nullptr)
      throw std::logic_error("A graph with events needs a poller.");

    const bool alone = pool.nodes().size() == 1 || !worth_sharing(graph);
    execution.prepare(graph, poller, alone);
    const Clock::time_point start = Clock::now();
    if (alone) {
      work(0);
    } else {
      pool.run([this](WorkerId worker) { work(worker); });
    }
    tracer.add_run(Clock::now() - start);
    execution.rethrow_failure();
  }

  void work(WorkerId worker) {
    execution.work(worker);
    if (!chore) return;
    const Clock::time_point start = Clock::now();
    chore();
    tracer.add_task(worker, {chore_kind, start, Clock::now()});
  }

  ThreadPool pool;
  numa::Memory memory;
  Tracer tracer;
  Execution execution;
  Graph loop;
  const char* chore_kind = "";
  std::function<void()> chore;
  std::size_t roomy_tasks = 0, roomy_links = 0;
  std::atomic<bool> in_use = false;
};

Scheduler::Scheduler(const SchedulerOptions& options) : state_(std::make_unique<State>(options)) {}
Scheduler::~Scheduler() = default;

unsigned Scheduler::workers() const { return static_cast<unsigned>(state_->pool.nodes().size()); }

const numa::Memory& Scheduler::memory() const { return state_->memory; }

void Scheduler::run(Graph& graph, Poller* poller) {
  const Claim claim(state_->in_use);
  state_->run(graph, poller);
}

void Scheduler::leave_room_for(Graph& graph) {
  const std::size_t tasks = graph.size() + 1, links = graph.dependencies().size() + 1;
  State& state = *state_;
  if (tasks <= state.roomy_tasks && links <= state.roomy_links) return;
  state.roomy_tasks = std::max(state.roomy_tasks, 2 * tasks);
  state.roomy_links = std::max(state.roomy_links, 2 * links);
  graph.reserve(state.roomy_tasks, state.roomy_links);
  state.loop.reserve(state.roomy_tasks, 0);
  state.execution.reserve(state.roomy_tasks, state.roomy_links);
}

void Scheduler::for_each(const Task& each, std::size_t count,
                         const std::function<void(std::size_t, WorkerId)>& body) {
  const Claim claim(state_->in_use);
  state_->loop.clear();
  const Loop loop(count, [&body](std::size_t begin, std::size_t end, WorkerId worker) {
    for (std::size_t i = begin; i < end; ++i) body(i, worker);
  });
  loop.add_to(state_->loop, workers(), [&](std::size_t i) {
    Task task = each;
    task.home = (static_cast<float>(i) + 0.5F) / static_cast<float>(count);
    return task;
  });
  state_->run(state_->loop, nullptr);
}

void Scheduler::for_uneven(const Task& unit, std::span<const float> sizes,
                           const std::function<void(std::size_t, WorkerId)>& body) {
  const Claim claim(state_->in_use);
  state_->loop.clear();
  const double whole = std::reduce(sizes.begin(), sizes.end(), 0.0);
  double before = 0;
  for (std::size_t i = 0; i < sizes.size(); before += sizes[i++]) {
    Task task = unit;
    task.cost *= sizes[i];
    task.home = static_cast<float>((before + sizes[i] / 2) / whole);
    state_->loop.add(task, [&body, i](WorkerId worker) { body(i, worker); });
  }
  state_->run(state_->loop, nullptr);
}

void Scheduler::end_runs_with(const char* kind, std::function<void()> chore) {
  state_->chore_kind = kind;
  state_->chore = std::move(chore);
}

void Scheduler::set_counting(bool counting) { state_->tracer.set_counting(counting); }
std::vector<KindTime> Scheduler::times() const { return state_->tracer.times(); }
double Scheduler::idle_seconds() const { return state_->tracer.idle_seconds(); }
Steals Scheduler::steals() const { return state_->execution.steals(); }
void Scheduler::write_trace(std::ostream& out, int rank, std::span<const Mark> marks) const {
  state_->tracer.write_trace(out, rank, marks);
}

}  // namespace starling::tasks
