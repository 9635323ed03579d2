#include "io/star_kernel.hpp"

#include "io/snapshot/physics.hpp"

namespace starling::io {
namespace {

KeySection describe_stars() { return KeySection{.note = "With `-S`."}; }
const Section stars_section("Stars", describe_stars);
const Key eta_key(
    "Stars:resolution_eta", optional,
    "For the stars' [smoothing lengths](files.md#smoothing-lengths-of-stars), in place of the gas's",
    {0.8, 4});

}  // namespace

void StarKernel::read(Parameters& parameters, const RunInfo& run) {
  parameters.ignore("Stars");
  if (run.stars && parameters.has(eta_key)) parameters.single(eta_key, {}, HydroSettings{}.eta);
}

StarKernel StarKernel::of(const RunInfo& run) {
  const HydroSettings gas = run.hydro.value_or(HydroSettings{});
  return {make_kernel(gas.kernel.name, run.simulation_box.dimension),
          static_cast<float>(used_number(run, eta_key.name()).value_or(gas.eta)), gas.h_max};
}

}  // namespace starling::io
