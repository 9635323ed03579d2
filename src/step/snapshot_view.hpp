#pragma once

#include "domain/domain.hpp"
#include "domain/runtime.hpp"
#include "io/output.hpp"
#include "module/step_context.hpp"

namespace starling::engine {

/// The rank's particles, predicted for a date between the last step and the next. Valid until that step.
io::SnapshotView make_snapshot_view(const Domain& domain, const StepContext& now, double date);

/// Ahead of a step's forces: the active particles of some of this rank's `cells`, which are in tree order.
io::SnapshotView make_active_view(const Domain& domain, const StepContext& now,
                                  std::span<const CellId> cells);

/// Calls visit(index, particle) for those of a file's type, in the order of a view.
template <class Set>
void for_each_of_type(Set& particles, std::size_t type, const auto& visit) {
  const std::size_t gas = particles.gas().size();
  if (static_cast<Type>(type) == Type::gas) {
    for (std::size_t i = 0; i < gas; ++i) visit(i, particles.gas()[i]);
    return;
  }
  for (std::size_t i = gas; i < particles.size(); ++i) {
    if (particles[i].type == static_cast<Type>(type)) visit(i, particles[i]);
  }
}

}  // namespace starling::engine
