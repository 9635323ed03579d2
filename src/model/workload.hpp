#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/physics.hpp"
#include "domain/cell_cost.hpp"
#include "exchange/data_id.hpp"
#include "space/regions.hpp"

namespace starling::model {

/// What one rank did in one step, such that it can be played again with other owners. Cells go by their
/// numbers.
struct Workload {
  /// Those that are in no stage.
  struct Seconds {
    double serial = 0;  ///< On the main thread alone.
    double mesh_at_particles = 0, mesh_at_planes = 0, other_tasks = 0;

    void operator+=(const Seconds& more) {
      serial += more.serial;
      mesh_at_particles += more.mesh_at_particles;
      mesh_at_planes += more.mesh_at_planes;
      other_tasks += more.other_tasks;
    }

    void keep_least(const Seconds& again) {
      for (const auto part :
           {&Seconds::serial, &Seconds::mesh_at_particles, &Seconds::mesh_at_planes, &Seconds::other_tasks})
        this->*part = std::min(this->*part, again.*part);
    }
  };

  struct Facts {
    std::int64_t step = 0;
    int ranks = 1;
    std::uint64_t threads = 1;  ///< Of all ranks: those that the graphs were shaped for.
    std::uint32_t cells = 0;    ///< On all ranks.
    SimulationBox simulation_box{};
    space::Box root{};
    std::uint32_t tier = 0;
    bool has_new_cells = false, moves_horizon = false;
    int mesh_side = 0;             ///< If the step solves it.
    std::uint32_t node_bytes = 0;  ///< Of a node of the tree in a message, at most.
    Seconds seconds{};
  };

  struct Place {
    std::uint32_t cell, count;
    space::Region region;
  };

  /// The size of a cell's data in a message, for each cell that is read.
  struct Part {
    engine::DataId data;
    std::uint32_t cell, bytes;
  };

  struct Read {
    engine::DataId data;
    bool of_sources;  ///< Or else of the task's own cell.

    [[nodiscard]] bool is_of_sources() const { return of_sources; }
  };

  struct Task {
    std::uint32_t cell, sources;
    float estimate, seconds = 0;
  };

  struct Stage {
    bool urgent = false, votes = false, ends_graph = false, publishes = false;
    std::optional<engine::DataId> replies;  ///< What goes back to the ranks of its sources, if anything.
    std::vector<Read> reads;
    std::vector<engine::DataId> writes;
    std::vector<Task> tasks;  ///< Where a cell has several in a row, the last waits for the others.
    std::vector<std::uint32_t> sources;  ///< Of one task after another.
  };

  Facts facts;
  std::vector<Place> places;  ///< Of this rank's cells, if they are new.
  std::vector<Part> parts;
  std::vector<Stage> stages;

  void list_fields(auto& archive) {
    std::size_t count = stages.size();
    archive(facts, places, parts, count);
    stages.resize(count);
    for (Stage& stage : stages)
      archive(stage.urgent, stage.votes, stage.ends_graph, stage.publishes, stage.replies, stage.reads,
              stage.writes, stage.tasks, stage.sources);
  }
};

}  // namespace starling::model
