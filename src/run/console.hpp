#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "io/output.hpp"
#include "io/run_info.hpp"
#include "run/forecast.hpp"

namespace starling::app {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

  /// Returns the time so far, and starts again.
  double lap() {
    const double elapsed = seconds();
    start_ = Clock::now();
    return elapsed;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// What the user sees of a run. Only one rank's console speaks.
class Console {
 public:
  Console(bool speaks, bool every_step);
  ~Console() { end_line(); }

  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  void say(std::string_view line);
  void warn(std::string_view line);

  /// Rewrites one line on a terminal. Otherwise it adds lines: one a second at first, and at length one a
  /// minute.
  void progress(const io::StepRecord& step, const io::RunInfo& run, std::optional<std::int64_t> last_step,
                bool last);

 private:
  void end_line();

  bool speaks_, every_step_, in_place_;
  bool line_open_ = false;
  Stopwatch since_start_, since_shown_;
  Forecast to_end_, to_last_step_;
};

}  // namespace starling::app
