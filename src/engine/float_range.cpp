#include "engine/float_range.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace starling::engine {
namespace {

/// Leaves room for the factors around it, below the largest float and above the smallest.
constexpr double widest = 1e36;

/// Kernels raise the value to this power.
void require(const Rank& rank, const char* name, double value, int power) {
  const double limit = std::pow(widest, 1.0 / power);
  if (value <= limit && value >= 1 / limit) return;
  rank.world.together([&] {
    throw InputError(
        "{} is {:.3g} in internal units, and single precision needs it between {:.0e} and {:.0e}. "
        "Choose units nearer to the problem's scale in InternalUnitSystem.",
        name, value, 1 / limit, limit);
  });
}

}  // namespace

void check_extent(const Rank& rank) {
  const Physics& physics = rank.physics;
  const Summary& whole = rank.atlas.whole();
  if (!physics.hydro && !physics.gravity) return;
  require(rank, "The size of the system", std::max(whole.box.at(0).longest_side(), physics.domain.size.x), 2);
  if (physics.gravity) require(rank, "The total mass", whole.mass, 1);
  if (physics.has_mesh()) {
    require(rank, "The range of the tree's force", gravity::truncation(*physics.gravity, physics.domain)->cut,
            3);
  }
}

void check_kernels(const Rank& rank) {
  const Summary& whole = rank.atlas.whole();
  if (whole.gas_count == 0) return;
  require(rank, "The largest SPH kernel", whole.support, rank.physics.domain.dimension + 1);
}

}  // namespace starling::engine
