#pragma once

#include <optional>
#include <span>

#include "domain/rank.hpp"

// The only place where a step changes particles.
namespace starling::engine {

/// Ends the steps of a cell's active particles and starts their next. Does nothing if it has been done.
void kick(const Rank& rank, CellId id);

/// Kicks, then heeds the wake-up calls of the cells `callers`. Reports nothing if nothing changed.
std::optional<Report> advance(const Rank& rank, CellId id, std::span<const CellId> callers);

/// Kicks, then rewinds for a repeat. If the cell's kernels needed more room than the plan gave, it reports
/// more. Some cells are kicked before that need is known, so all are, and no result depends on which. A fault
/// that is not curable stays.
std::optional<Report> undo_step(const Rank& rank, CellId id);

}  // namespace starling::engine
