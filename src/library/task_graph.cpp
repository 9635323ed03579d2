#include "starling/task_graph.hpp"

#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "tasks/team_options.hpp"

namespace starling {

struct TaskGraph::State {
  explicit State(const Team& team) : scheduler(tasks::options_for(team)) {}

  void refuse_from_task() const {
    if (running) throw std::logic_error("A task cannot change or run its own graph.");
  }

  tasks::Scheduler scheduler;
  tasks::Graph graph;
  std::unordered_map<std::size_t, tasks::Resource> resources;  ///< The scheduler wants small numbers.
  bool running = false;
};

TaskGraph::TaskGraph(const Team& team) : state_(std::make_unique<State>(team)) {}
TaskGraph::TaskGraph(TaskGraph&&) noexcept = default;
TaskGraph& TaskGraph::operator=(TaskGraph&&) noexcept = default;
TaskGraph::~TaskGraph() = default;

TaskGraph::Id TaskGraph::add(std::function<void()> task, const Options& options) {
  state_->refuse_from_task();
  tasks::Graph& graph = state_->graph;
  if (!task) throw std::invalid_argument("A task needs a function.");
  if (!(options.seconds >= 0)) throw std::invalid_argument("A task's seconds must be at least 0.");
  if (std::ranges::any_of(options.after, [&](Id before) { return before >= graph.size(); }))
    throw std::invalid_argument("A task can only come after tasks that were added before it.");

  const unsigned workers = state_->scheduler.workers();
  const tasks::TaskId id =
      graph.add({.kind = "task",
                 .cost = static_cast<float>(1e9 * std::min(options.seconds, 1e9)),
                 .home = (static_cast<float>(graph.size() % workers) + 0.5F) / static_cast<float>(workers)},
                [body = std::move(task)](tasks::WorkerId) { body(); });
  for (const Id before : options.after) graph.depend(static_cast<tasks::TaskId>(before), id);
  auto& resources = state_->resources;
  for (const std::size_t name : options.holds)
    graph.conflict(id,
                   resources.try_emplace(name, static_cast<tasks::Resource>(resources.size())).first->second);
  return id;
}

void TaskGraph::run() {
  state_->refuse_from_task();
  state_->running = true;
  try {
    state_->scheduler.run(state_->graph);
  } catch (...) {
    state_->running = false;
    throw;
  }
  state_->running = false;
}

void TaskGraph::clear() {
  state_->refuse_from_task();
  state_->graph = {};  // Its clear() would keep what the tasks have captured.
  state_->resources.clear();
}

}  // namespace starling
