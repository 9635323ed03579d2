#include "app/box_limits.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "base/error.hpp"
#include "gravity/gravity.hpp"
#include "space/periodic.hpp"

namespace starling::app {
namespace {

/// Returns the comoving length at the start, when it is largest.
double check_softening(const io::Parameters& parameters, const io::RunInfo& run, std::string_view species,
                       double comoving, double physical) {
  const double first = std::min(comoving, physical / (run.cosmology ? run.time.begin : 1));
  if (gravity::fits_in_box(first, run.domain)) return first;
  parameters.refuse(
      fmt::format("Gravity:{}_{}_softening", run.cosmology ? "comoving" : "max_physical", species),
      fmt::format("A softening kernel is 6 such lengths across, and the periodic box only {:g}. Lower it.",
                  run.domain.size.x));
}

/// A particle in a thinner box has hardly any neighbours but its own images.
void check_thickness(const Domain& domain, std::uint64_t gas) {
  const double separation =
      std::pow(space::volume_of(domain) / static_cast<double>(gas), 1.0 / domain.dimension);
  const double thinnest = std::min({domain.size.x, domain.size.y, domain.size.z});
  if (separation <= 4 * thinnest) return;
  throw InputError(
      "The periodic box is {:g} thick, but its gas particles are {:g} apart on average. For a problem in "
      "fewer "
      "dimensions, set InitialConditions:dimension. Otherwise check BoxSize.",
      thinnest, separation);
}

}  // namespace

void check_box(const io::Parameters& parameters, const io::RunInfo& run, const io::TypeCounts& counts) {
  if (!run.domain.periodic) return;
  const bool has_gas = run.hydro && counts[io::gas_type] > 0;
  if (has_gas) check_thickness(run.domain, counts[io::gas_type]);
  if (!run.gravity) return;
  const GravitySettings& gravity = *run.gravity;
  check_softening(parameters, run, "DM", gravity.dark_softening, gravity.max_dark_softening);
  const double softening =
      check_softening(parameters, run, "baryon", gravity.gas_softening, gravity.max_gas_softening);
  if (has_gas && !gravity::fits_in_box(run.hydro->min_support_ratio * softening, run.domain))
    parameters.refuse("SPH:h_min_ratio",
                      "That makes every SPH kernel wider than the periodic box. Lower it.");
}

}  // namespace starling::app
