#pragma once

#include <chrono>

#include "domain/workload.hpp"
#include "io/output.hpp"

namespace starling::engine {

struct Rank;

/// Takes down the Workload of each step.
class Recorder {
 public:
  /// While it lives, the time is the recorder's and not the step's.
  class Pause {
   public:
    explicit Pause(Recorder& recorder) : recorder_(recorder) {}
    ~Pause();

    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;

   private:
    Recorder& recorder_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  };

  /// Around each step.
  void open(const Rank& rank);
  void close(const Rank& rank, const io::StepRecord& record);

  /// For a new tree.
  void note_new_cells() { has_new_cells_ = true; }

  Workload step;

 private:
  struct Times {
    double all = 0, mesh_at_particles = 0, mesh_at_planes = 0, other = 0;
  };

  static Times task_times(const Rank& rank);

  Times before_;
  std::chrono::duration<double> paused_{};
  bool has_new_cells_ = false;
};

}  // namespace starling::engine
