#include "solvers/coulomb/solver.hpp"

#include "base/refuse.hpp"

namespace starling::coulomb {
namespace {

void check_room(const char* name, std::size_t size, std::size_t count, std::size_t each) {
  if (size == 0 || size == each * count) return;
  refuse("The {} has room for {} values; {} charges need {} each.", name, size, count, each);
}

}  // namespace

double Solver::solve(std::span<const double> positions, std::span<const double> charges,
                     const Coulomb::Results& results) {
  const std::size_t count = charges.size();
  if (positions.size() != 3 * count)
    refuse("There are {} coordinates for {} charges; each needs 3.", positions.size(), count);
  check_room("potential", results.potential.size(), count, 1);
  check_room("field", results.field.size(), count, 3);
  check_room("force", results.force.size(), count, 3);
  if (count == 0) return 0;
  for (;; pass_ = Solve::make(method_, scheduler_, world_)) {
    const auto [energy, errors] = pass_->run(positions, charges, results);
    if (!method_.tighten(errors)) return energy;
  }
}

}  // namespace starling::coulomb
