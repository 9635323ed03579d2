#include "run/outputs/load_report.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace starling::app {

void LoadReport::Tally::add(const engine::LoadStats& load_stats, int ranks) {
  ++steps;
  bytes += load_stats.bytes;
  most_messages = std::max(most_messages, load_stats.most_messages);
  mean_seconds += load_stats.seconds / ranks;
  most_seconds += load_stats.most_seconds;
}

std::string LoadReport::Tally::describe() const {
  return fmt::format(
      "work {:.4g} ms a rank, busiest {:.3f} times that; {:.4g} MB sent, at most {} messages a rank",
      1e3 * mean_seconds / static_cast<double>(steps), most_seconds / mean_seconds,
      static_cast<double>(bytes) / 1e6 / static_cast<double>(steps), most_messages);
}

void LoadReport::add(const engine::Simulation::Step& step) {
  if (ranks_ == 1) return;
  const std::size_t pace = engine::pace_of(step.tier);
  by_pace_.at(pace).add(step.load_stats, ranks_);
  if (step.record.step > 0) mean_so_far_ += step.load_stats.seconds / ranks_;
  most_so_far_ = std::max(most_so_far_, step.load_stats.most_so_far);
  if (!every_step_) return;
  Tally alone;
  alone.add(step.load_stats, ranks_);
  console_.say(
      fmt::format("Step {}, {} active: {}", step.record.step, engine::pace_names.at(pace), alone.describe()));
}

void LoadReport::conclude() const {
  if (ranks_ == 1) return;
  console_.say("The mean step, by how many particles are active:");
  for (std::size_t pace = 0; pace < by_pace_.size(); ++pace) {
    if (by_pace_[pace].steps > 0)
      console_.say(fmt::format("  {:<5}{}", engine::pace_names.at(pace), by_pace_[pace].describe()));
  }
  if (mean_so_far_ > 0) {
    console_.say(fmt::format(
        "Summed over these steps, without step 0, the busiest rank has {:.3f} times the mean work.",
        most_so_far_ / mean_so_far_));
  }
}

}  // namespace starling::app
