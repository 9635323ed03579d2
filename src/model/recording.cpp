#include "model/recording.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "engine/workload_file.hpp"

namespace starling::model {
namespace {

using engine::Workload;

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
  std::vector<engine::WorkloadReader> files_;
};

}  // namespace

Recording read_recording(const std::filesystem::path& folder) {
  Recording recording;
  Ranks ranks(folder);
  while (std::optional<Workload> step = ranks.next()) {
    if (step->facts.has_new_cells) {
      std::ranges::sort(step->places, {}, &Workload::Place::cell);
      Recording::Epoch& epoch = recording.epochs.emplace_back();
      epoch.cells = std::move(step->places);
      epoch.part_bytes.resize(epoch.cells.size());
    }
    Recording::Epoch& epoch = recording.epochs.at(recording.epochs.size() - 1);
    for (const auto& [field, cell, bytes] : step->parts)
      epoch.part_bytes.at(cell).at(static_cast<std::size_t>(field)) = bytes;
    if (step->facts.step > 0) epoch.steps.push_back(std::move(*step));
  }
  std::erase_if(recording.epochs, [](const Recording::Epoch& epoch) { return epoch.steps.empty(); });
  if (recording.epochs.empty())
    throw InputError("The workload in {} has no step after step 0. Record a longer run.", folder.string());
  return recording;
}

}  // namespace starling::model
