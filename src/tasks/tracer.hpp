#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iosfwd>
#include <optional>
#include <span>
#include <vector>

#include "tasks/graph.hpp"
#include "tasks/scheduler.hpp"

namespace starling::tasks {

using Clock = std::chrono::steady_clock;

struct Span {
  const char* kind;
  Clock::time_point start, end;
  std::optional<WorkerId> stolen_from{};
};

/// Where the time went. Each worker writes a log of its own; read them only between runs.
class Tracer {
 public:
  /// Keeps up to `trace_limit` spans for the trace, an equal share for each worker.
  Tracer(unsigned workers, std::size_t trace_limit);

  [[nodiscard]] bool tracing() const { return tracing_; }

  /// Runs and tasks that are not counted still enter the trace.
  void set_counting(bool counting) { counting_ = counting; }

  void add_task(WorkerId worker, const Span& span);
  void add_event(WorkerId worker, const Span& span);
  void add_run(Clock::duration length) {
    if (counting_) in_runs_ += length;
  }

  [[nodiscard]] std::vector<KindTime> times() const;
  [[nodiscard]] double idle_seconds() const;
  void write_trace(std::ostream& out, int rank, std::span<const Mark> marks = {}) const;

 private:
  struct Total {
    const char* kind;
    Clock::duration time{};
    std::uint64_t count = 0;
  };

  struct alignas(64) Log {
    std::vector<Total> totals;
    std::deque<Span> tasks, events;
    std::uint64_t offered = 0;  ///< Spans, kept or not.
  };

  bool tracing_, counting_ = true;
  std::size_t share_;
  std::vector<Log> logs_;
  Clock::duration in_runs_{};
};

}  // namespace starling::tasks
