#include "step/hydro/wavefront.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace starling::engine {
namespace {

struct Placed {
  CellId id;
  space::Box region;
};

/// The front is some cells deep, so it should move where they are thinnest. Threads split the first axis
/// first, and can share one front along any other. The same holds for the rows within the front.
std::array<int, 3> best_axes(const StepContext& now, std::span<const Placed> cells) {
  space::Box whole;
  Vec3d depths;
  for (const Placed& cell : cells) {
    whole.add(cell.region);
    depths += cell.region.sides();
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

Wavefront::Wavefront(tasks::Scheduler& scheduler, const Domain& domain, const StepContext& now,
                     const Halo& halo, CellArray<HydroCell>& cells, Predict predict)
    : scheduler_(scheduler),
      domain_(domain),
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

void Wavefront::for_each_reader(const auto& visit) const {
  scheduler_.for_each({.kind = "plan", .cost = 300}, halo_.readers().size(),
                      [&](std::size_t i, tasks::WorkerId) { visit(i, halo_.readers()[i]); });
}

void Wavefront::for_each_use(const auto& visit) {
  for_each_reader([&](std::size_t, CellId reader) {
    for (const CellId id : halo_.reader(reader).near) {
      const std::scoped_lock lock(uses_[id].mutex);
      visit(reader, uses_[id]);
    }
  });
}

std::span<const std::uint32_t> Wavefront::plan(std::size_t loops) {
  Untouched<Placed> cells(halo_.readers().size());
  for_each_reader([&](std::size_t i, CellId id) { cells[i] = {id, domain_.cell(id).region.box}; });
  std::ranges::sort(cells, {}, [axes = best_axes(now_, cells)](const Placed& cell) {
    const Vec3d& corner = cell.region.low;
    return std::tuple(corner[axes[0]], corner[axes[1]], corner[axes[2]]);
  });
  turns_.emplace_back(uses_.size());
  for (std::uint32_t turn = 0; const Placed& cell : cells) turns_.front()[cell.id] = ++turn;
  while (turns_.size() < loops) turns_.push_back(after_sources(turns_.back()));

  for_each_use([&](CellId reader, Use& use) {
    use.tasks += loops;
    for (const std::vector<std::uint32_t>& turns : turns_)
      use.first_turn = std::min(use.first_turn, turns[reader]);
  });
  for_each_use([&](CellId reader, Use& use) {
    for (std::size_t loop = 0; loop < loops; ++loop) use.early_tasks += is_late({reader, loop}, use) ? 0 : 1;
  });
  return turns_.front();
}

std::vector<std::uint32_t> Wavefront::after_sources(std::span<const std::uint32_t> turns) const {
  std::vector<std::uint32_t> latest(turns.size());
  for_each_reader([&](std::size_t, CellId reader) {
    for (const CellId source : halo_.reader(reader).awaited)
      latest[reader] = std::max(latest[reader], turns[source]);
  });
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
