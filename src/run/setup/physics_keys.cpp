#include "run/setup/physics_keys.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string_view>

namespace starling::app {
namespace {

void read_switches(Parameters& parameters, HydroSettings& hydro) {
  const auto read = [&](std::string_view name, float& value, float least = 0) {
    const std::string key = fmt::format("SPH:{}", name);
    value = parameters.single(key, non_negative);
    if (value < least) parameters.refuse(key, fmt::format("It must be at least the minimum, {}.", least));
  };
  const bool switched = hydro.scheme == Scheme::sphenix;
  hydro.viscosity = parameters.single("SPH:viscosity_alpha", non_negative, switched ? 0.1F : 0.8F);
  if (!switched) return;
  read("viscosity_alpha_min", hydro.viscosity_min);
  read("viscosity_alpha_max", hydro.viscosity_max, hydro.viscosity_min);
  read("viscosity_length", hydro.viscosity_length);
  read("diffusion_alpha", hydro.conduction);
  read("diffusion_alpha_min", hydro.conduction_min);
  read("diffusion_alpha_max", hydro.conduction_max, hydro.conduction_min);
  read("diffusion_beta", hydro.conduction_beta);
}

void read_temperatures(Parameters& parameters, const Units& units, HydroKeys& keys) {
  const PrimordialGas gas{keys.settings.gamma, parameters.real("SPH:H_mass_fraction", {0, 1}),
                          parameters.real("SPH:H_ionization_temperature", non_negative)};
  const double initial = parameters.real("SPH:initial_temperature", non_negative);
  const double minimal = parameters.real("SPH:minimal_temperature", non_negative);
  if (initial > 0 && initial < minimal) {
    parameters.refuse("SPH:initial_temperature", "It must not be below SPH:minimal_temperature.");
  }
  if (initial > 0) keys.initial_energy = gas.energy_at(initial, units);
  keys.settings.min_energy = gas.energy_at(minimal, units);
}

KernelName read_kernel_name(Parameters& parameters) {
  return static_cast<KernelName>(parameters.choice(
      "SPH:kernel",
      {"cubic-spline", "quartic-spline", "quintic-spline", "wendland-c2", "wendland-c4", "wendland-c6"}));
}

/// Without cosmology there is only the physical length, which then never changes.
void read_softening(Parameters& parameters, std::string_view species, bool cosmological, double& comoving,
                    double& physical) {
  physical = parameters.real(fmt::format("Gravity:max_physical_{}_softening", species), positive);
  comoving = cosmological ? parameters.real(fmt::format("Gravity:comoving_{}_softening", species), positive)
                          : physical;
}

void read_mesh(Parameters& parameters, const Vec3d& box, GravitySettings& gravity) {
  if (box.x != box.y || box.x != box.z) {
    parameters.refuse(
        "InitialConditions:periodic",
        fmt::format("Periodic self-gravity needs a cubic box, not {} x {} x {}.", box.x, box.y, box.z));
  }
  constexpr std::string_view side = "Gravity:mesh_side_length";
  gravity.mesh_side = parameters.integer(side, {2, 1 << 14});
  gravity.split_scale = parameters.single("Gravity:a_smooth", positive);
  gravity.cut = parameters.single("Gravity:r_cut_max", positive);
  const double least = 2 * gravity.split_scale * gravity.cut;
  if (gravity.mesh_side % 2 != 0 || gravity.mesh_side < least) {
    parameters.refuse(side, fmt::format("It must be even, and at least 2 a_smooth r_cut_max = {:g}.", least));
  }
}

}  // namespace

TimeSettings read_time_span(Parameters& parameters, bool cosmological) {
  TimeSettings time;
  if (cosmological) {
    time.begin = parameters.real("Cosmology:a_begin", positive);
    time.end = parameters.real("Cosmology:a_end", Limits::above(time.begin));
  } else {
    time.begin = parameters.real("TimeIntegration:time_begin");
    time.end = parameters.real("TimeIntegration:time_end", Limits::above(time.begin));
  }
  return time;
}

void read_step_limits(Parameters& parameters, bool cosmological, TimeSettings& time) {
  time.dt_min = parameters.real("TimeIntegration:dt_min", non_negative);
  time.dt_max = parameters.real("TimeIntegration:dt_max", positive);
  if (time.dt_max < time.dt_min) parameters.refuse("TimeIntegration:dt_max", "It must not be below dt_min.");
  if (time.dt_max < std::ldexp(cosmological ? std::log(time.end / time.begin) : time.end - time.begin, -55)) {
    parameters.refuse("TimeIntegration:dt_max", "The shortest step is the length of the run over 2^55.");
  }
}

HydroKeys read_hydro(Parameters& parameters, const Units& units) {
  HydroKeys keys;
  HydroSettings& hydro = keys.settings;
  hydro.scheme = static_cast<Scheme>(parameters.choice("SPH:scheme", {"sphenix", "gadget2", "minimal"}));
  hydro.kernel = make_kernel(read_kernel_name(parameters), 3);
  hydro.mass_weighted = parameters.flag("SPH:use_mass_weighted_num_ngb");
  hydro.gamma = parameters.single("SPH:adiabatic_index", Limits::above(1));

  // At eta = 0.748 a particle's own weight already fills its kernel, and no smoothing length can be found.
  hydro.eta = parameters.single("SPH:resolution_eta", {0.8, 4});
  hydro.courant = parameters.single("SPH:CFL_condition", positive);
  hydro.h_tolerance = parameters.single("SPH:h_tolerance", Limits::inside(0, 1));
  if (parameters.has("SPH:h_max")) hydro.h_max = parameters.real("SPH:h_max", positive);
  hydro.min_support_ratio = parameters.single("SPH:h_min_ratio", non_negative);
  hydro.max_volume_change = parameters.single("SPH:max_volume_change", Limits::above(1));
  read_switches(parameters, hydro);
  read_temperatures(parameters, units, keys);
  return keys;
}

GravitySettings read_gravity(Parameters& parameters, const io::RunInfo& run, const io::TypeCounts& counts) {
  GravitySettings gravity;
  gravity.newton = run.newton;
  gravity.eta = parameters.single("Gravity:eta", positive);
  gravity.geometric = parameters.choice("Gravity:MAC", {"geometric", "adaptive", "gadget"}) == 0;
  gravity.theta = parameters.single("Gravity:theta_cr", Limits::inside(0, 1));

  if (!gravity.geometric) gravity.tolerance = parameters.single("Gravity:epsilon_fmm", positive);

  const bool expands = run.cosmology.has_value();
  if (counts[io::gas_type] + counts[io::star_type] > 0) {
    read_softening(parameters, "baryon", expands, gravity.gas_softening, gravity.max_gas_softening);
  }
  if (expands && counts[io::background_type] > 0) {
    constexpr std::string_view ratio = "Gravity:softening_ratio_background";
    const double density = (run.cosmology->cdm + run.cosmology->baryons) * run.cosmology->critical_density;
    if (density == 0) parameters.refuse(ratio, "A universe without matter has no mean separation.");
    gravity.background_softening = parameters.real(ratio, positive) / std::cbrt(density);
  }
  if (counts[io::dark_type] > 0 || (!expands && counts[io::background_type] > 0)) {
    read_softening(parameters, "DM", expands, gravity.dark_softening, gravity.max_dark_softening);
  }
  if (run.simulation_box.periodic) read_mesh(parameters, run.simulation_box.size, gravity);
  return gravity;
}

}  // namespace starling::app
