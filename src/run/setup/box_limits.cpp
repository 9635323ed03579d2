#include "run/setup/box_limits.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "base/error.hpp"
#include "physics/gravity/gravity.hpp"
#include "space/periodic.hpp"

namespace starling::app {
namespace {

/// Returns the comoving length at the start, when it is largest.
double check_softening(const Parameters& parameters, const io::RunInfo& run, std::string_view species,
                       double comoving, double physical) {
  const double first = std::min(comoving, physical / (run.cosmology ? run.time.begin : 1));
  if (gravity::fits_in_box(first, run.simulation_box)) return first;
  parameters.refuse(
      fmt::format("Gravity:{}_{}_softening", run.cosmology ? "comoving" : "max_physical", species),
      fmt::format("A softening kernel is 6 such lengths across, and the periodic box only {:g}. Lower it.",
                  run.simulation_box.size.x));
}

/// A particle in a thinner box has hardly any neighbours but its own images.
void check_thickness(const SimulationBox& simulation_box, std::uint64_t gas) {
  const double separation =
      std::pow(space::volume_of(simulation_box) / static_cast<double>(gas), 1.0 / simulation_box.dimension);
  const double thinnest = std::min({simulation_box.size.x, simulation_box.size.y, simulation_box.size.z});
  if (separation <= 4 * thinnest) return;
  throw InputError(
      "The periodic box is {:g} thick, but its gas particles are {:g} apart on average. For a problem in "
      "fewer "
      "dimensions, set InitialConditions:dimension. Otherwise check BoxSize.",
      thinnest, separation);
}

}  // namespace

void check_box(const Parameters& parameters, const io::RunInfo& run, const io::TypeCounts& counts) {
  if (!run.simulation_box.periodic) return;
  const bool has_gas = run.hydro && counts[io::gas_type] > 0;
  if (has_gas) check_thickness(run.simulation_box, counts[io::gas_type]);
  if (!run.gravity) return;
  const GravitySettings& gravity = *run.gravity;
  check_softening(parameters, run, "DM", gravity.dark_softening, gravity.max_dark_softening);
  const double softening =
      check_softening(parameters, run, "baryon", gravity.gas_softening, gravity.max_gas_softening);
  if (has_gas && !gravity::fits_in_box(run.hydro->min_support_ratio * softening, run.simulation_box))
    parameters.refuse("SPH:h_min_ratio",
                      "That makes every SPH kernel wider than the periodic box. Lower it.");
}

}  // namespace starling::app
