#pragma once

#include <chrono>
#include <utility>
#include <vector>

#include "exchange/observer.hpp"
#include "model/workload.hpp"
#include "numa/allocator.hpp"

namespace starling::model {

/// Takes down the Workload of each step.
class Recorder final : public engine::Observer {
 public:
  explicit Recorder(const numa::Allocator& allocator) : allocator_(allocator) {}

  /// This rank's part of the last step.
  [[nodiscard]] const Workload& step() const { return step_; }

  [[nodiscard]] std::optional<std::uint64_t> modelled_threads(std::uint64_t particles) const override;
  void begin_run(const engine::Runtime& runtime, const engine::Domain& domain,
                 const engine::StepContext& now) override;
  void begin_step() override;
  void end_step(const io::StepRecord& record) override;
  void note_new_cells() override { has_new_cells_ = true; }
  void note_all_multipoles() override { step_.facts.moves_horizon = true; }
  void note_publication() override;
  void add_stage(const engine::Stage& stage, std::span<const space::CellId> cells,
                 const std::function<CellTasks(space::CellId)>& tasks_of) override;
  void note_reply(engine::DataId data) override { step_.stages.back().replies = data; }
  void note_vote() override { step_.stages.back().votes = true; }
  void note_time(std::size_t stage, std::size_t cell, std::uint32_t part, float seconds) override;
  void end_graph(const std::function<std::size_t(engine::DataId, space::CellId)>& bytes_of) override;

 private:
  class Pause;

  struct Times {
    double all = 0, mesh_at_particles = 0, mesh_at_planes = 0, other = 0;
  };

  /// A stage of the graph that is being built or run.
  struct OpenStage {
    std::size_t number;  ///< In the step.
    std::span<const space::CellId> cells;
    std::vector<engine::Stage::Read> reads;
    std::vector<std::uint32_t> first_tasks{};  ///< By cell.
  };

  [[nodiscard]] Times task_times() const;

  const numa::Allocator& allocator_;
  const engine::Runtime* runtime_ = nullptr;
  const engine::Domain* domain_ = nullptr;
  const engine::StepContext* now_ = nullptr;
  Workload step_;
  std::vector<OpenStage> open_;
  Times before_;
  std::chrono::duration<double> paused_{};
  bool has_new_cells_ = false;
};

}  // namespace starling::model
