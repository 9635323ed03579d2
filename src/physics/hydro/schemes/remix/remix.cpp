// REMIX: Sandnes et al. (2025). It evolves the density and corrects its kernels, so that materials mix across
// jumps in density.
#include <fmt/format.h>

#include "particles/schema.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/hydro/schemes/remix/remix.cpp"
#include <hwy/foreach_target.h>

#include "physics/hydro/loops/density-inl.hpp"
#include "physics/hydro/schemes/remix/forces-inl.hpp"
#include "physics/hydro/schemes/remix/gradients-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace starling::sph::HWY_NAMESPACE {

void run_remix(const LoopTask& task) {
  if (task.loop == Loop::density) return DensityLoop<remix::Normalisation>(task).run();
  if (task.loop == Loop::gradient) return remix::gradient_loop(task);
  force_loop<remix::SumForces>(task);
}

}  // namespace starling::sph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starling::sph {
namespace {

HWY_EXPORT(run_remix);

void run(const LoopTask& task) { HWY_DYNAMIC_DISPATCH(run_remix)(task); }

void declare_fields(const HydroSettings& /*hydro*/, Schema& schema) {
  for (std::size_t i = 0; i < 4 * extra_records; ++i)
    schema.add({.name = fmt::format("Gradient{}", i), .meaning = "", .output = false});
  schema.add({.name = "Density",
              .meaning = "",
              .dimension = {1, -3},
              .input = Input::always,
              .other_name = "Densities",
              .fault_of =
                  [](double density) {
                    return density > 0 ? "" : "The scheme remix starts from it, so it must be positive.";
                  },
              .output = false,
              .member = &GasParticle::density});
}

}  // namespace

extern constexpr Scheme remix{.name = "remix",
                              .title = "REMIX (Sandnes et al. 2025)",
                              .viscosity = 1.5F,
                              .evolves_density = true,
                              .has_gradient_record = true,
                              .has_gradient_loop = true,
                              .run = run,
                              .declare_fields = declare_fields};

}  // namespace starling::sph
#endif
