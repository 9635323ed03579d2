#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/exact_sum.hpp"
#include "domain/domain.hpp"
#include "domain/load_stats.hpp"
#include "domain/runtime.hpp"
#include "module/step_context.hpp"

namespace starling::engine {

/// What one rank, or all together, have to say of a step.
struct StepTotals {
  std::uint64_t gas_updates = 0, updates = 0;
  GalaxyCounts<ExactSum> galaxies{};
  LoadStats load_stats{};
  std::uint32_t requests = 0;  ///< Bits of the caller's.

  /// Where the fastest particle with a Fault lies. Its owner has the message.
  struct Culprit {
    double speed;
    std::uint32_t number;
    CellId cell;  ///< On its owner.
    int owner;

    friend auto operator<=>(const Culprit&, const Culprit&) = default;
  };
  std::optional<Culprit> culprit{};
  bool ruined = false;  ///< By a fault that is not curable.

  void operator+=(const StepTotals& other);
};

/// The collective that ends a step. This rank's `changed` cells, in tree order, have a new summary in its
/// tree, or new multipoles. It brings their top leaves, and all above, up to date on every rank, and returns
/// the totals of all.
StepTotals publish(const Runtime& runtime, Domain& domain, const StepContext& now,
                   std::span<const CellId> changed, const StepTotals& own);

}  // namespace starling::engine
