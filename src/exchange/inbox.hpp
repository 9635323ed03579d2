#pragma once

#include <span>
#include <vector>

#include "domain/rank.hpp"
#include "exchange/halo.hpp"

namespace starling::engine {

/// The wake-up calls of a force loop.
class Calls {
 public:
  Calls() = default;

  /// Gives this rank's cells their `callers`. The calls of the `halo`'s readers must have arrived.
  Calls(const Rank& rank, const Halo& halo);

  /// The `active` cells and the others that are called, in tree order.
  [[nodiscard]] std::vector<CellId> with_called(const GlobalTree& tree, std::span<const CellId> active) const;

  /// Frees the calls.
  void forget(const Rank& rank);

 private:
  std::vector<CellId> holders_;   ///< Of any rank. Many hold none.
  std::vector<CellId> sleepers_;  ///< Called and not active, in tree order.
};

/// Takes a cell's callers from it, in tree order.
std::vector<CellId> take_callers(const Rank& rank, CellId id);

}  // namespace starling::engine
