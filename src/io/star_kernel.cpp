#include "io/star_kernel.hpp"

namespace starling::io {

StarKernel StarKernel::of(const RunInfo& run) {
  const HydroSettings gas = run.hydro.value_or(HydroSettings{});
  return {make_kernel(gas.kernel.name, run.domain.dimension), gas.eta, gas.h_max};
}

}  // namespace starling::io
