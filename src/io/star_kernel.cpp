#include "io/star_kernel.hpp"

#include "io/snapshot/physics.hpp"

namespace starling::io {
namespace {

constexpr const char* eta_key = "Stars:resolution_eta";

}  // namespace

void StarKernel::read(Parameters& parameters, const RunInfo& run) {
  parameters.ignore("Stars");
  if (run.stars && parameters.has(eta_key)) parameters.single(eta_key, {0.8, 4}, HydroSettings{}.eta);
}

StarKernel StarKernel::of(const RunInfo& run) {
  const HydroSettings gas = run.hydro.value_or(HydroSettings{});
  return {make_kernel(gas.kernel.name, run.simulation_box.dimension),
          static_cast<float>(used_number(run, eta_key).value_or(gas.eta)), gas.h_max};
}

}  // namespace starling::io
