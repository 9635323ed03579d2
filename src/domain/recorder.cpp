#include "domain/recorder.hpp"

#include <algorithm>
#include <utility>

#include "domain/rank.hpp"
#include "numa/release.hpp"

namespace starling::engine {

Recorder::Pause::~Pause() {
  numa::sort_freed_memory();  // Or else the step's next request would pay for what the recorder has freed.
  recorder_.paused_ += std::chrono::steady_clock::now() - start_;
}

Recorder::Times Recorder::task_times(const Rank& rank) {
  Times times;
  for (const tasks::KindTime& kind : rank.scheduler.times()) {
    times.all += kind.seconds;
    if (kind.kind == "mesh deposit" || kind.kind == "mesh forces") times.mesh_at_particles += kind.seconds;
    if (kind.kind == "mesh transform" || kind.kind == "mesh potential") times.mesh_at_planes += kind.seconds;
    if (kind.kind == "plan" || kind.kind == "rebuild" || kind.kind == "top of the tree" ||
        kind.kind == "allocator")
      times.other += kind.seconds;
  }
  return times;
}

void Recorder::open(const Rank& rank) {
  paused_ = {};
  const Pause pause(*this);
  step = {};
  before_ = task_times(rank);
}

void Recorder::close(const Rank& rank, const io::StepRecord& record) {
  const Times after = task_times(rank);
  const double in_tasks = (after.all - before_.all) / rank.scheduler.workers();

  Workload::Facts& facts = step.facts;
  facts.step = record.step;
  facts.ranks = rank.world.size();
  facts.simulation_box = rank.physics.simulation_box;
  facts.root = rank.root;
  facts.tier = static_cast<std::uint32_t>(rank.now.tier);
  facts.mesh_side = record.solved_mesh ? rank.physics.gravity->mesh_side : 0;
  facts.node_bytes = sizeof(Summary) + (rank.physics.gravity ? sizeof(fmm::Node) + sizeof(fmm::Moments) : 0);
  facts.cells = rank.tree.cells();
  facts.seconds = {
      .serial = std::max(record.wall_seconds - record.idle_seconds - in_tasks - paused_.count(), 0.0),
      .mesh_at_particles = after.mesh_at_particles - before_.mesh_at_particles,
      .mesh_at_planes = after.mesh_at_planes - before_.mesh_at_planes,
      .other_tasks = after.other - before_.other};
  facts.has_new_cells = std::exchange(has_new_cells_, false);
  if (!facts.has_new_cells) return;
  for (const CellId id : rank.tree.own_cells())
    step.places.push_back(
        {rank.tree.number(id), static_cast<std::uint32_t>(rank.tree[id].count), rank.cell(id).region});
}

}  // namespace starling::engine
