#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "numa/memory.hpp"
#include "numa/pinning.hpp"
#include "tasks/graph.hpp"
#include "tasks/stealing.hpp"

namespace starling::tasks {

/// The source of a graph's events. Workers call it between tasks and while idle, one at a time.
class Poller {
 public:
  virtual ~Poller() = default;

  /// Appends the events that have happened since the last call. Must not block. It is called only while
  /// an event has yet to be reported, and may report one whose dependencies have not ended.
  virtual void poll(std::vector<TaskId>& happened) = 0;
};

struct SchedulerOptions {
  unsigned threads = 1;
  numa::Pinning pinning = numa::Pinning::none;  ///< Ranks that share a mask would all pin to the same cores.
  Stealing stealing = Stealing::local_and_remote;
  bool trace = false;
  numa::Placement memory{};
  bool quiet = false;  ///< No warning if the system refuses that placement.
};

struct KindTime {
  std::string_view kind;
  double seconds = 0;  ///< Summed over workers.
  std::uint64_t count = 0;
};

/// A stretch of the caller's own, such as a step, for the trace.
struct Mark {
  std::string name;
  std::chrono::steady_clock::time_point start, end;
  std::string details;  ///< The members of a JSON object.
};

/// Runs graphs on a fixed team of threads. One thread creates, uses and destroys it, and never from a task.
class Scheduler {
 public:
  /// A graph whose tasks cost fewer nanoseconds than this runs on the caller alone: waking others takes
  /// longer.
  static constexpr float inline_cost = 50e3F;

  /// The most tasks and events that a trace holds, at 32 bytes each. Later ones are only counted.
  static constexpr std::size_t trace_limit = 1'000'000;

  explicit Scheduler(const SchedulerOptions& options = {});
  ~Scheduler();

  [[nodiscard]] unsigned workers() const;

  /// Places data for these workers.
  [[nodiscard]] const numa::Memory& memory() const;

  /// Returns when every task has ended. The caller is worker 0. Rethrows the first exception of a task or
  /// of the poller as soon as the tasks then running have returned; the rest never run.
  void run(Graph& graph, Poller* poller = nullptr);

  /// Takes so much memory, here and in the graph, that graphs of about its size need no more to be built or
  /// run.
  void leave_room_for(Graph& graph);

  /// Runs body(i, worker) for every i below count, as independent jobs that each cost `each.cost`.
  /// Their homes are spread evenly, in order.
  void for_each(const Task& each, std::size_t count, const std::function<void(std::size_t, WorkerId)>& body);

  /// The same for a few jobs of uneven `sizes`, each of which costs `unit.cost` times its size. The largest
  /// go first, and the homes are spread by size.
  void for_uneven(const Task& unit, std::span<const float> sizes,
                  const std::function<void(std::size_t, WorkerId)>& body);

  /// for_each() for body(i, mine), where `mine` is its worker's own Tally. Returns those of all workers.
  template <class Tally>
  std::vector<Tally> tally(const Task& each, std::size_t count, const auto& body) {
    struct alignas(64) Apart {
      Tally tally{};
    };
    std::vector<Apart> by_worker(workers());
    for_each(each, count, [&](std::size_t i, WorkerId worker) { body(i, by_worker[worker].tally); });
    std::vector<Tally> all;
    all.reserve(by_worker.size());
    for (Apart& one : by_worker) all.push_back(std::move(one.tally));
    return all;
  }

  /// for_each() for body(i, found), which appends to an empty list. Returns all lists, one after another.
  template <class Item>
  std::vector<Item> collect(const Task& each, std::size_t count, const auto& body) {
    std::vector<std::vector<Item>> lists(count);
    for_each(each, count, [&](std::size_t i, WorkerId) { body(i, lists[i]); });
    std::vector<Item> all;
    for (const std::vector<Item>& list : lists) all.insert(all.end(), list.begin(), list.end());
    return all;
  }

  /// From now on each worker ends its share of a run with `chore`, which counts as a task of this `kind`. It
  /// must not throw.
  void end_runs_with(const char* kind, std::function<void()> chore);

  /// Whether the next runs count towards times() and idle_seconds(). At first they do.
  void set_counting(bool counting);

  /// The time in tasks of each kind over all runs, in alphabetical order. Events take none.
  [[nodiscard]] std::vector<KindTime> times() const;

  /// The time within run() that a worker spent outside tasks, over all runs: the mean over workers.
  [[nodiscard]] double idle_seconds() const;

  /// Over all runs.
  [[nodiscard]] Steals steals() const;

  /// Writes trace-event JSON for Perfetto or Chrome. It has no spans unless the option `trace` is set.
  void write_trace(std::ostream& out, int rank, std::span<const Mark> marks = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace starling::tasks
