#pragma once

#include <optional>
#include <span>

#include "engine/rank.hpp"

// The only place where a step changes particles.
namespace starling::engine {

/// Ends the steps of a cell's active particles and starts their next, then heeds the wake-up calls of the
/// cells `callers`. Reports nothing if nothing changed.
std::optional<Report> advance(const Rank& rank, CellId id, std::span<const CellId> callers);

/// Discards a cell's results. If its kernels needed more room than the plan gave, it reports more.
std::optional<Report> discard(const Rank& rank, CellId id);

}  // namespace starling::engine
