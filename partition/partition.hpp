#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace starling::partition {

/// Cells, numbered along a space-filling curve, and the traffic between them.
struct CellGraph {
  struct Edge {
    std::uint32_t a, b;  ///< In either order. Repeats add up, and loops are ignored.
    double bytes;        ///< In any unit.
  };
  std::vector<double> work;    ///< Per cell.
  std::vector<double> memory;  ///< Per cell.
  std::vector<Edge> edges;

  /// If the work comes in phases, each of which ends for all parts together: its share in each, per cell.
  std::vector<std::vector<double>> phases{};

  /// The phases that matter, or else the work as one.
  [[nodiscard]] std::vector<std::span<const double>> work_by_phase() const;
};

/// The part of each cell, below `parts`. Where `previous` gives each cell's present part, the new parts
/// are numbered so that little memory moves.
///
/// No part is empty unless there are more parts than cells, and equal input gives equal output on every rank.
/// Call it from the main thread while no task runs: METIS borrows rand(), SIGTERM and standard output.
std::vector<int> cut(const CellGraph& graph, int parts, std::span<const int> previous = {});

/// The busiest part's work over the mean, or 1 if there is no work.
double imbalance(std::span<const double> work, std::span<const int> owners, int parts);

/// The time of all phases in turn, over what it would be if each were even.
double slowdown(const CellGraph& graph, std::span<const int> owners, int parts);

}  // namespace starling::partition
