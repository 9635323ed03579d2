#include "app/model_command.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <numeric>

#include "app/cut_option.hpp"
#include "cli/parse.hpp"
#include "io/files/text_file.hpp"
#include "model/step_schedule.hpp"

namespace starling::app {
namespace {

struct Question {
  std::vector<std::filesystem::path> folders{"."};
  std::string schedule_file;
  std::vector<int> ranks{1, 2, 4, 8, 16, 32, 64}, threads{1};
  double microseconds = 2, gigabytes = 12.5;
  engine::Cut cut = engine::Cut::metis;
};

/// Unlike CLI::Range, it refuses NaN.
CLI::Validator between(double least, double most) {
  const auto check = [least, most](const std::string& text) {
    double value = 0;
    const bool fits = CLI::detail::lexical_cast(text, value) && value >= least && value <= most;
    return fits ? "" : fmt::format("{} is not between {} and {}", text, least, most);
  };
  return {check, ""};
}

std::optional<std::string> parse_question(int argc, char** argv, Question& question) {
  CLI::App command("Simulates, from a run with --record, the time of its steps on other numbers of cores.",
                   "starling model");
  command.option_defaults()->always_capture_default();
  command.add_option("folder", question.folders,
                     "Where the run was. Of several repeats, each task keeps its least time");
  command.add_option("--ranks", question.ranks, "Numbers of ranks")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(between(1, 16384));
  command.add_option("-t,--threads", question.threads, "Numbers of threads on each")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(between(1, 4096));
  command.add_option("--latency", question.microseconds, "Of a message, in microseconds")
      ->check(between(0, 1e9));
  command.add_option("--bandwidth", question.gigabytes, "Of each rank, in GB/s")->check(between(1e-9, 1e9));
  add_cut_option(command, question.cut);
  command.add_option("--schedule", question.schedule_file,
                     "Write the tasks and messages of every step to this file");
  return cli::parse(command, argc, argv);
}

struct Prediction {
  std::array<double, engine::pace_names.size()> by_pace{};
  double busy = 0;
};

Prediction play_all(const model::Recording& recording, const model::Cluster& cluster, engine::Cut cut,
                    std::optional<io::TextFile>& schedules) {
  model::Layout layout(recording, cluster, cut);
  Prediction total;
  const auto play = [&](const model::Schedule& schedule, const model::Workload& step) {
    if (schedules) schedules->append(model::to_text(schedule));
    const auto [seconds, busy] = model::play(schedule, cluster);
    total.by_pace.at(engine::pace_of(step.facts.tier)) += seconds;
    total.busy += busy;
  };
  for (const model::Recording::Epoch& epoch : recording.epochs) {
    const auto [homes, price] = layout.follow(epoch);
    if (!price.jobs.empty()) play(price, epoch.steps.front());
    std::vector<model::Copies> copies(homes.size());
    for (const model::Workload& step : epoch.steps)
      play(model::schedule_step(step, epoch, homes, cluster, copies), step);
  }
  return total;
}

void answer(const Question& question) {
  const model::Recording recording = model::read_recording(question.folders);
  std::optional<io::TextFile> schedules;
  if (!question.schedule_file.empty()) schedules.emplace(question.schedule_file);
  fmt::print("Simulated: steps {} to {}, with {:g} us of latency and {:g} GB/s for each rank\n",
             recording.epochs.front().steps.front().facts.step,
             recording.epochs.back().steps.back().facts.step, question.microseconds, question.gigabytes);
  fmt::print("  Ranks Threads     Seconds Efficiency   Idle | with most, some and few particles active\n");
  std::optional<double> first_cost;
  for (const int ranks : question.ranks) {
    for (const int threads : question.threads) {
      const auto [by_pace, busy] =
          play_all(recording, {ranks, threads, 1e-6 * question.microseconds, 1e9 * question.gigabytes},
                   question.cut, schedules);
      const double seconds = std::reduce(by_pace.begin(), by_pace.end()), cost = seconds * ranks * threads;
      if (!first_cost) first_cost = cost;
      fmt::print("{:7} {:7} {:11.5g} {:9.1f}% {:5.1f}% | {:10.4g} {:10.4g} {:10.4g}\n", ranks, threads,
                 seconds, 100 * *first_cost / cost, 100 * std::max(1 - busy / cost, 0.0), by_pace[0],
                 by_pace[1], by_pace[2]);
      std::fflush(stdout);
    }
  }
}

}  // namespace

int model_command(int argc, char** argv) {
  Question question;
  if (const std::optional<std::string> help = parse_question(argc, argv, question)) {
    fmt::print("{}", *help);
  } else {
    answer(question);
  }
  return 0;
}

}  // namespace starling::app
