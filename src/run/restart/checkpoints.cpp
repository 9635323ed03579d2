#include "run/restart/checkpoints.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <system_error>

#include "base/error.hpp"
#include "comm/watchdog.hpp"

namespace starling::app {
namespace {

namespace fs = std::filesystem;

/// The other bits of a request are the reasons to stop, of which the highest counts.
constexpr std::uint32_t save_is_due = 1;

std::optional<std::uint64_t> salt_of(const fs::path& path) {
  try {
    return io::CheckpointReader(path).salt();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

Checkpoints::Checkpoints(const Setup& setup, const Options& options, const comm::World& world,
                         const Stopwatch& age, Console& console)
    : settings_(setup.restarts),
      options_(options),
      world_(world),
      console_(console),
      layout_(setup.checkpoint_layout(world.size())),
      age_(age) {
  if (setup.resumed) {
    last_salt_ = setup.resumed->salt;
    last_collapsed_ = setup.resumed->run.collapsed;
  }
  const bool is_planned =
      settings_.on_exit || std::min(settings_.interval, settings_.longest_run) < settings_.never;
  has_folder_ = is_planned && !options.no_snapshots;
  world.together([&] {
    if (has_folder_ && world.rank() == 0) io::check_writable(settings_.file);
  });
}

std::uint32_t Checkpoints::requests(std::int64_t step) {
  // Before the next chance to stop there may be a step and its outputs. Both they and a save vary.
  longest_wait_ =
      std::max(longest_wait_, since_asked_ ? since_asked_->lap() : since_asked_.emplace().seconds());
  const double needed = 2 * (longest_wait_ + longest_save_);
  const bool looks = world_.rank() == 0 && step > 0 && step % settings_.stop_steps == 0;
  Stop mine = age_.seconds() + needed >= settings_.longest_run ? Stop::time_limit : Stop::no;
  if (std::error_code ignored; looks && fs::exists(settings_.stop_file, ignored)) mine = Stop::stop_file;
  if (const Stop asked = options_.caught_signal(); asked != Stop::no) mine = asked;
  const std::uint32_t stop = mine == Stop::no ? 0 : 1U << static_cast<unsigned>(mine);
  return stop | (since_saved_.seconds() >= settings_.interval ? save_is_due : 0);
}

std::uint32_t Checkpoints::poll(std::int64_t step) {
  const std::vector all = world_.all_gather(std::vector{requests(step)});
  return std::reduce(all.begin(), all.end(), 0U, std::bit_or());
}

Checkpoints::Verdict Checkpoints::judge(const engine::Simulation& simulation, std::uint32_t requests,
                                        bool ends) const {
  const auto stop = static_cast<Stop>(std::bit_width(requests >> 1U));
  const bool is_due = ends ? settings_.on_exit : (requests & save_is_due) != 0;
  return {.save = !options_.no_snapshots && (is_due || stop != Stop::no || simulation.collapse()),
          .stop = ends && stop == Stop::time_limit ? Stop::no : stop,
          .awaits_restart = simulation.collapse() || (!ends && stop < Stop::sigterm)};
}

void Checkpoints::refuse_to_replace_a_stranger() const {
  if (!fs::exists(settings_.file)) return;
  if (const auto salt = salt_of(settings_.file); !salt || salt == last_salt_) return;
  throw RunError(
      "{} has been written by another run since this one started, and is left as it is. Give each "
      "run a Restarts:subdir of its own.",
      settings_.file.string());
}

void Checkpoints::save(const engine::Simulation& simulation, SavedRun run) {
  const Stopwatch stopwatch;
  const comm::Waiting waiting("the other ranks to write a checkpoint");
  world_.together([&] {
    if (world_.rank() != 0) return;
    if (!std::exchange(has_folder_, true)) io::check_writable(settings_.file);
    refuse_to_replace_a_stranger();
  });

  const bool collapsed = run.collapsed;
  io::CheckpointWriter file(settings_.file, world_, layout_);
  run.write(file);
  simulation.save(file);
  // The last checkpoint from before a collapse outlives any number of tries to get past it.
  file.publish(collapsed ? !last_collapsed_ : settings_.keeps_previous);
  last_salt_ = file.salt();
  last_collapsed_ = collapsed;
  since_saved_.lap();
  since_asked_.emplace();
  longest_save_ = std::max(longest_save_, stopwatch.seconds());
  console_.say(fmt::format("Checkpoint of step {} in {} ({:.2f} s)", run.step, settings_.file.string(),
                           stopwatch.seconds()));
}

std::optional<std::string> Checkpoints::stop(Stop reason) const {
  if (reason == Stop::no) return std::nullopt;
  const std::array<std::string, 6> causes{
      "", "Restarts:max_run_time", settings_.stop_file, "SIGUSR1", "SIGTERM", "SIGINT"};
  console_.say(
      fmt::format("Stopped by {}. {}", causes.at(static_cast<std::size_t>(reason)),
                  options_.no_snapshots ? "With --no-io there is no checkpoint." : "Go on with --restart."));
  bool is_wanted = false;  // The file may have come since the last look.
  world_.together([&] { is_wanted = world_.rank() == 0 && fs::remove(settings_.stop_file); });
  return reason == Stop::time_limit && !is_wanted && !options_.no_snapshots ? settings_.resubmit_command
                                                                            : std::nullopt;
}

}  // namespace starling::app
