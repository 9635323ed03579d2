#include "step/hydro/wavefront.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace starling::engine {
namespace {

/// The front is some cells deep, so it should move where they are thinnest. Threads split the first axis
/// first, and can share one front along any other. The same holds for the rows within the front.
std::array<int, 3> best_axes(const Domain& domain, const StepContext& now, std::span<const CellId> cells) {
  space::Box whole;
  Vec3d depths;
  for (const CellId id : cells) {
    const space::Box& region = domain.cell(id).region.box;
    whole.add(region);
    depths += region.sides();
  }
  const auto share = [&](int axis) { return depths[axis] / whole.sides()[axis]; };
  int best = 0;
  for (int axis = 1; axis < now.physics.simulation_box.dimension; ++axis) {
    if (share(axis) < 1.1 * share(best)) best = axis;
  }
  const int next = (best + 1) % 3, last = (best + 2) % 3;
  return share(next) < share(last) ? std::array{best, next, last} : std::array{best, last, next};
}

}  // namespace

Wavefront::Wavefront(const Domain& domain, const StepContext& now, const Halo& halo,
                     CellArray<HydroCell>& cells, Predict predict)
    : domain_(domain),
      now_(now),
      halo_(halo),
      cells_(cells),
      predict_(std::move(predict)),
      long_wait_(static_cast<std::uint32_t>(0.4 * static_cast<double>(halo.readers().size()))),
      uses_(domain.tree.topology().nodes()) {}

void Wavefront::hold(CellId id) {
  predict_(id, cells_[id].predicted);
  Use& use = uses_[id];
  ++use.tasks;
  use.is_predicted = use.stays = true;
}

void Wavefront::for_each_use(const auto& visit) {
  for (std::size_t loop = 0; loop < turns_.size(); ++loop) {
    for (const CellId reader : halo_.readers()) {
      for (const CellId id : halo_.reader(reader).near) visit(Task{reader, loop}, uses_[id]);
    }
  }
}

std::span<const std::uint32_t> Wavefront::plan(std::size_t loops) {
  std::vector<CellId> order(halo_.readers().begin(), halo_.readers().end());
  const std::array axes = best_axes(domain_, now_, order);
  std::ranges::stable_sort(order, {}, [&](CellId id) {
    const Vec3d& corner = domain_.cell(id).region.box.low;
    return std::array{corner[axes[0]], corner[axes[1]], corner[axes[2]]};
  });
  turns_.emplace_back(uses_.size());
  for (std::uint32_t turn = 0; const CellId reader : order) turns_.front()[reader] = ++turn;
  while (turns_.size() < loops) turns_.push_back(after_sources(turns_.back()));

  for_each_use([&](const Task& task, Use& use) {
    ++use.tasks;
    use.first_turn = std::min(use.first_turn, turns_[task.loop][task.reader]);
  });
  for_each_use([&](const Task& task, Use& use) { use.early_tasks += is_late(task, use) ? 0 : 1; });
  return turns_.front();
}

std::vector<std::uint32_t> Wavefront::after_sources(std::span<const std::uint32_t> turns) const {
  std::vector<std::uint32_t> latest(turns.size());
  for (const CellId reader : halo_.readers()) {
    for (const CellId source : halo_.reader(reader).awaited)
      latest[reader] = std::max(latest[reader], turns[source]);
  }
  return latest;
}

void Wavefront::open(const Task& task) {
  for (const CellId id : halo_.reader(task.reader).near) {
    Use& use = uses_[id];
    const std::scoped_lock lock(use.mutex);
    if (!std::exchange(use.is_predicted, true)) {
      sph::PredictedGas fresh;
      predict_(id, use.is_solved ? fresh : cells_[id].predicted);
      if (use.is_solved) cells_[id].predicted.take_drift_part(std::move(fresh));
    }
    const bool is_own = id == task.reader;
    use.is_solved = use.is_solved || is_own;
    // A cell's last loop changes its particles.
    use.stays = use.stays || is_late(task, use) || (is_own && task.loop + 1 == turns_.size());
  }
}

void Wavefront::close(const Task& task) {
  for (const CellId id : halo_.reader(task.reader).near) {
    Use& use = uses_[id];
    const std::scoped_lock lock(use.mutex);
    sph::PredictedGas& predicted = cells_[id].predicted;
    if (!is_late(task, use)) --use.early_tasks;
    const bool pauses = use.early_tasks == 0 && !use.stays;
    if (--use.tasks == 0 || (pauses && !use.is_solved)) {
      predicted = {};
    } else if (pauses) {
      predicted.take_drift_part({});
    }
    if (pauses) use.is_predicted = false;
  }
}

}  // namespace starling::engine
