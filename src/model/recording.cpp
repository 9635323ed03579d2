#include "model/recording.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "model/workload_file.hpp"

namespace starling::model {
namespace {

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// Returns whether the two are parts of one step.
bool add_rank(Workload& all, const Workload& part) {
  if (part.facts.step != all.facts.step || part.facts.ranks != all.facts.ranks ||
      part.facts.cells != all.facts.cells || part.stages.size() != all.stages.size())
    return false;
  all.facts.seconds += part.facts.seconds;
  append(all.places, part.places);
  append(all.parts, part.parts);
  for (std::size_t i = 0; i < all.stages.size(); ++i) {
    append(all.stages[i].tasks, part.stages[i].tasks);
    append(all.stages[i].sources, part.stages[i].sources);
  }
  return true;
}

class Ranks {
 public:
  explicit Ranks(std::filesystem::path folder) : folder_(std::move(folder)) {
    files_.emplace_back(folder_, 0);
  }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  std::optional<Workload> next() {
    std::optional<Workload> all = files_[0].next();
    for (int rank = 1; all && rank < all->facts.ranks; ++rank) {
      if (rank == std::ssize(files_)) files_.emplace_back(folder_, rank);
      const std::optional<Workload> part = files_[rank].next();
      if (!part) return std::nullopt;
      if (!add_rank(*all, *part)) refuse();
    }
    if (all && all->facts.has_new_cells && all->places.size() != all->facts.cells) refuse();
    return all;
  }

 private:
  [[noreturn]] void refuse() const {
    throw InputError("The workloads in {} are of different runs. Run again with --record.", folder_.string());
  }

  std::filesystem::path folder_;
  std::vector<WorkloadReader> files_;
};

/// Returns whether the two have the same tasks.
bool keep_least_times(Workload& step, const Workload& again) {
  const auto is_alike = [](const Workload::Stage& a, const Workload::Stage& b) {
    return std::ranges::equal(a.tasks, b.tasks, {}, &Workload::Task::cell, &Workload::Task::cell);
  };
  if (step.facts.step != again.facts.step || !std::ranges::equal(step.stages, again.stages, is_alike))
    return false;
  step.facts.seconds.keep_least(again.facts.seconds);
  for (std::size_t i = 0; i < step.stages.size(); ++i) {
    for (auto other = again.stages[i].tasks.begin(); Workload::Task & task : step.stages[i].tasks)
      task.seconds = std::min(task.seconds, other++->seconds);
  }
  return true;
}

/// The next step that all `repeats` have.
std::optional<Workload> next_step(std::span<Ranks> repeats) {
  std::optional<Workload> step = repeats[0].next();
  for (Ranks& repeat : repeats.subspan(1)) {
    const std::optional<Workload> again = repeat.next();
    if (!step || !again) return std::nullopt;
    if (!keep_least_times(*step, *again)) {
      throw InputError(
          "Step {} in {} has other tasks than in {}. Record the same run each time, on one rank.",
          step->facts.step, repeat.folder().string(), repeats[0].folder().string());
    }
  }
  return step;
}

}  // namespace

Recording read_recording(std::span<const std::filesystem::path> folders) {
  Recording recording;
  std::vector<Ranks> repeats(folders.begin(), folders.end());
  while (std::optional<Workload> step = next_step(repeats)) {
    if (step->facts.has_new_cells) {
      std::ranges::sort(step->places, {}, &Workload::Place::cell);
      recording.epochs.emplace_back().cells = std::move(step->places);
    }
    Recording::Epoch& epoch = recording.epochs.at(recording.epochs.size() - 1);
    if (step->facts.step > 0) epoch.steps.push_back(std::move(*step));
  }
  std::erase_if(recording.epochs, [](const Recording::Epoch& epoch) { return epoch.steps.empty(); });
  if (recording.epochs.empty()) {
    const std::vector<std::string> names(folders.begin(), folders.end());
    throw InputError("The workload in {} has no step after step 0. Record a longer run.",
                     fmt::join(names, " or "));
  }
  return recording;
}

}  // namespace starling::model
