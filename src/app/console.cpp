#include "app/console.hpp"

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

void Console::progress(const io::StepRecord& step, const io::RunInfo& run, bool last) {
  const bool is_time = since_shown_.seconds() >= (in_place_ ? 0.1 : 1.0);
  const bool is_shown = is_time || last || every_step_ || step.step == 0;
  if (!speaks_ || !is_shown) return;
  since_shown_.lap();
  const auto along = [&](double date) { return run.cosmology ? std::log(date) : date; };
  const double date = run.cosmology ? step.scale_factor : step.time;
  const double share = (along(date) - along(run.time.begin)) / (along(run.time.end) - along(run.time.begin));
  const std::string line =
      fmt::format("{:3}%  step {:<7} {} {:<11.6g} dt {:<9.3g} active {:<10} {:.1f} s",
                  static_cast<int>(100 * share + 1e-9), step.step, run.cosmology ? 'a' : 't', date, step.dt,
                  std::max(step.gas_updates, step.gravity_updates), since_start_.seconds());
  put(stdout, in_place_ ? fmt::format("\r{}\033[K", line) : line + '\n');
  line_open_ = in_place_;
}

}  // namespace starling::app
