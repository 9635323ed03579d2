#include "run/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <utility>

namespace starling::app {
namespace {

/// A console that has gone away is no reason to stop a run, so failures pass.
void put(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

/// mpirun gives its ranks a terminal for standard output even when its own is a log file, but never for
/// standard error.
bool on_terminal() { return isatty(STDOUT_FILENO) == 1 && isatty(STDERR_FILENO) == 1; }

std::string on_the_clock(double seconds) {
  const long long whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

Console::Console(bool speaks, bool every_step)
    : speaks_(speaks), every_step_(every_step), in_place_(!every_step && on_terminal()) {}

void Console::end_line() {
  if (std::exchange(line_open_, false)) std::fputs("\n", stdout);
}

void Console::say(std::string_view line) {
  end_line();
  if (speaks_) put(stdout, fmt::format("{}\n", line));
}

void Console::warn(std::string_view line) {
  end_line();
  if (speaks_) put(stderr, fmt::format("starling: warning: {}\n", line));
}

void Console::progress(const io::StepRecord& step, const io::RunInfo& run,
                       std::optional<std::int64_t> last_step, bool last) {
  if (!speaks_) return;
  const auto along = [&](double date) { return run.cosmology ? std::log(date) : date; };
  const double date = run.cosmology ? step.scale_factor : step.time;
  const double share = (along(date) - along(run.time.begin)) / (along(run.time.end) - along(run.time.begin));
  const double elapsed = since_start_.seconds();
  double left = to_end_.seconds_left(elapsed, 1 - share);
  if (last_step)
    left = std::min(left, to_last_step_.seconds_left(elapsed, static_cast<double>(*last_step - step.step)));

  const bool is_time = since_shown_.seconds() >= (in_place_ ? 0.1 : std::clamp(elapsed / 30, 1.0, 60.0));
  if (!is_time && !last && !every_step_ && step.step > 0) return;
  since_shown_.lap();
  const std::string when = run.cosmology ? fmt::format("a {:<7.4g} z {:<7.3f}", date, 1 / date - 1)
                                         : fmt::format("t {:<9.4g}", date);
  std::string line =
      fmt::format("{:3}%  step {:<6} {} dt {:<8.2g} active {:<7} {}", static_cast<int>(100 * share + 1e-9),
                  step.step, when, step.dt, step.active(), on_the_clock(elapsed));
  if (!last && left < 1e9) line += fmt::format(", {} left", on_the_clock(left));
  put(stdout, in_place_ ? fmt::format("\r\033[K{}", line) : line + '\n');
  line_open_ = in_place_;
}

}  // namespace starling::app
