#include "model/recorder.hpp"

#include <algorithm>

#include "base/sort_unique.hpp"

namespace starling::model {
namespace {

using space::CellId;

void add_sources(const engine::Halo::Reader& reader, std::vector<CellId>& sources) {
  for (const auto* some : {&reader.across, &reader.near})
    sources.insert(sources.end(), some->begin(), some->end());
}

}  // namespace

/// While it lives, the time is the recorder's and not the step's.
class Recorder::Pause {
 public:
  explicit Pause(Recorder& recorder) : recorder_(recorder) {}
  ~Pause() {
    recorder_.allocator_
        .sort_freed_memory();  // Or else the step's next request would pay for what was freed here.
    recorder_.paused_ += std::chrono::steady_clock::now() - start_;
  }

  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;

 private:
  Recorder& recorder_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// As many as the particles could keep busy.
std::optional<std::uint64_t> Recorder::modelled_threads(std::uint64_t particles) const {
  constexpr std::uint64_t particles_per_thread = 100'000;
  return particles / particles_per_thread;
}

// Many threads would share the trimming of the heap and the sorting of freed blocks. Charged to the one task
// that meets them here, they would hold up all ranks of a model.
void Recorder::begin_run(const engine::Runtime& runtime, const engine::Domain& domain,
                         const engine::StepContext& now) {
  runtime_ = &runtime;
  domain_ = &domain;
  now_ = &now;
  allocator_.keep_whole_heap();
  runtime.scheduler.end_runs_with("allocator", [&allocator = allocator_] { allocator.sort_freed_memory(); });
}

Recorder::Times Recorder::task_times() const {
  Times times;
  for (const tasks::KindTime& kind : runtime_->scheduler.times()) {
    times.all += kind.seconds;
    if (kind.kind == "mesh deposit" || kind.kind == "mesh forces") times.mesh_at_particles += kind.seconds;
    if (kind.kind == "mesh transform" || kind.kind == "mesh potential") times.mesh_at_planes += kind.seconds;
    if (kind.kind == "plan" || kind.kind == "rebuild" || kind.kind == "top of the tree" ||
        kind.kind == "allocator")
      times.other += kind.seconds;
  }
  return times;
}

void Recorder::begin_step() {
  paused_ = {};
  const Pause pause(*this);
  step_ = {};
  before_ = task_times();
}

void Recorder::end_step(const io::StepRecord& record) {
  const Times after = task_times();
  const double in_tasks = (after.all - before_.all) / runtime_->scheduler.workers();
  const engine::PhysicsSettings& physics = now_->physics;
  const engine::GlobalTree& tree = domain_->tree;

  Workload::Facts& facts = step_.facts;
  facts.step = record.step;
  facts.ranks = runtime_->world.size();
  facts.threads = runtime_->planned_threads();
  facts.simulation_box = physics.simulation_box;
  facts.root = domain_->root;
  facts.tier = static_cast<std::uint32_t>(now_->tier);
  facts.mesh_side = record.solved_mesh ? physics.gravity->mesh_side : 0;
  facts.node_bytes =
      sizeof(engine::Summary) + (physics.gravity ? sizeof(fmm::Node) + sizeof(fmm::Moments) : 0);
  facts.cells = tree.cells();
  facts.seconds = {
      .serial = std::max(record.wall_seconds - record.idle_seconds - in_tasks - paused_.count(), 0.0),
      .mesh_at_particles = after.mesh_at_particles - before_.mesh_at_particles,
      .mesh_at_planes = after.mesh_at_planes - before_.mesh_at_planes,
      .other_tasks = after.other - before_.other};
  facts.has_new_cells = std::exchange(has_new_cells_, false);
  if (!facts.has_new_cells) return;
  for (const CellId id : tree.own_cells())
    step_.places.push_back(
        {tree.number(id), static_cast<std::uint32_t>(tree[id].count), domain_->cell(id).region});
}

void Recorder::note_publication() {
  if (!step_.stages.empty()) step_.stages.back().publishes = true;
}

void Recorder::add_stage(const engine::Stage& stage, std::span<const CellId> cells,
                         const std::function<CellTasks(CellId)>& tasks_of) {
  const Pause pause(*this);
  OpenStage& open = open_.emplace_back(step_.stages.size(), cells, stage.reads);
  Workload::Stage& recorded = step_.stages.emplace_back();
  recorded.urgent = stage.urgent;
  recorded.writes = stage.writes;
  const engine::Halo* reach = nullptr;
  for (const auto& [data, halo] : stage.reads) {
    recorded.reads.push_back({data, halo != nullptr});
    if (halo != nullptr) reach = halo;
  }
  for (const CellId cell : cells) {
    std::vector<CellId> sources;
    if (reach != nullptr) add_sources(reach->reader(cell), sources);
    const auto [parts, estimate] = tasks_of(cell);
    open.first_tasks.push_back(static_cast<std::uint32_t>(recorded.tasks.size()));
    for (std::uint32_t part = 0; part <= parts; ++part) {
      for (const CellId source : sources) recorded.sources.push_back(domain_->tree.number(source));
      recorded.tasks.push_back(
          {domain_->tree.number(cell), static_cast<std::uint32_t>(sources.size()), estimate});
    }
  }
}

void Recorder::note_time(std::size_t stage, std::size_t cell, std::uint32_t part, float seconds) {
  step_.stages[open_[stage].number].tasks[open_[stage].first_tasks[cell] + part].seconds = seconds;
}

void Recorder::end_graph(const std::function<std::size_t(engine::DataId, CellId)>& bytes_of) {
  const Pause pause(*this);
  const auto measure = [&](engine::DataId data, std::span<const CellId> cells) {
    for (const CellId id : cells)
      step_.parts.push_back({data, domain_->tree.number(id), static_cast<std::uint32_t>(bytes_of(data, id))});
  };
  for (const OpenStage& stage : std::exchange(open_, {})) {
    if (const auto& replies = step_.stages[stage.number].replies) measure(*replies, stage.cells);
    for (const auto& [data, halo] : stage.reads) {
      if (halo == nullptr) continue;
      std::vector<CellId> read;
      for (const CellId cell : halo->readers()) add_sources(halo->reader(cell), read);
      sort_unique(read);
      measure(data, read);
    }
  }
  step_.stages.back().ends_graph = true;
}

}  // namespace starling::model
