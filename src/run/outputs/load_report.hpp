#pragma once

#include <array>
#include <cstdint>

#include "domain/cell_cost.hpp"
#include "run/console.hpp"
#include "step/simulation.hpp"

namespace starling::app {

/// Tells how evenly the ranks have shared the work, and what they have sent. It is silent on one rank.
class LoadReport {
 public:
  LoadReport(int ranks, bool every_step, Console& console)
      : ranks_(ranks), every_step_(every_step), console_(console) {}

  void add(const engine::Simulation::Step& step);
  void conclude() const;

 private:
  struct Tally {
    std::uint64_t steps = 0, bytes = 0, most_messages = 0;
    double mean_seconds = 0, most_seconds = 0;

    void add(const engine::LoadStats& load_stats, int ranks);
    [[nodiscard]] std::string describe() const;
  };

  int ranks_;
  bool every_step_;
  Console& console_;
  std::array<Tally, engine::pace_names.size()> by_pace_{};
  double mean_so_far_ = 0, most_so_far_ = 0;
};

}  // namespace starling::app
