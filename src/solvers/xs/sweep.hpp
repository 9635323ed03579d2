#pragma once

#include "solvers/xs/kernel.hpp"
#include "solvers/xs/tables.hpp"

namespace starling::xs {

/// Sets the sums of a tile whose queries are all in `material`, from swept tables. It is
/// fastest if their energies rise. A query's sums do not depend on the others, to the bit.
void sweep(const Tables& tables, const Material& material, tasks::WorkerId worker, Tile& tile);

}  // namespace starling::xs
