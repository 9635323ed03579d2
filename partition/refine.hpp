#pragma once

#include <span>

#include "partition/partition.hpp"

namespace starling::partition {

/// Moves single cells while that evens out the phases and the memory by more than it adds to the traffic.
/// METIS starts from nothing every time; this keeps most of a cut, and mends what METIS leaves uneven.
void refine(const CellGraph& graph, int parts, std::span<int> owners);

/// The same at random, and at first also where it does some harm. That finds the exchanges of which neither
/// move would pay by itself, but leaves few borders in place. If it finds nothing better, it changes nothing.
/// Equal input gives equal output.
void anneal(const CellGraph& graph, int parts, std::span<int> owners);

}  // namespace starling::partition
