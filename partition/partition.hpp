#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace starling::partition {

/// Cells, numbered along a space-filling curve, and the traffic between them.
struct CellGraph {
  struct Edge {
    std::uint32_t a, b;  ///< In either order. Repeats add up, and loops are ignored.
    double bytes;
  };
  std::vector<double> work;    ///< Per cell.
  std::vector<double> memory;  ///< Per cell.
  std::vector<Edge> edges;
};

/// The part of each cell, below `parts`. Where `previous` gives each cell's present part, the new parts
/// are numbered so that little memory moves.
///
/// No part is empty unless there are more parts than cells, and equal input gives equal output on every rank.
/// Call it from the main thread while no task runs: METIS borrows rand(), SIGTERM and standard output.
std::vector<int> cut(const CellGraph& graph, int parts, std::span<const int> previous = {});

/// The busiest part's work over the mean, or 1 if there is no work.
double imbalance(std::span<const double> work, std::span<const int> owners, int parts);

}  // namespace starling::partition
