#include "run/setup/physics_keys.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string_view>

namespace starling::app {
namespace {

KeySection describe_time() {
  return KeySection{.note = "With `-c` the two times are not read, and the limits are on the change of ln a.",
                    .unread = {"max_nr_rt_subcycles"}};
}
const Section time_section("TimeIntegration", describe_time);
const Key time_begin_key("TimeIntegration:time_begin", optional,
                         "The start of the run. Otherwise the `Time` of the initial conditions; see also "
                         "[snapshots](files.md#from-a-snapshot)");
const Key time_end_key("TimeIntegration:time_end", required, "The end of the run", {}, Restart::may_rise);
const Key dt_min_key("TimeIntegration:dt_min", required, "A shorter time-step ends the run", non_negative,
                     Restart::may_change);
const Key dt_max_key("TimeIntegration:dt_max", required, "The longest time-step", positive,
                     Restart::may_change);

const Key a_begin_key("Cosmology:a_begin", optional,
                      "The first scale factor. Otherwise that of the initial conditions", positive);
const Key a_end_key("Cosmology:a_end", required, "The last scale factor", {}, Restart::may_rise);

KeySection describe_gravity() {
  return KeySection{
      .note =
          "With `-G`. Softenings are Plummer-equivalent, and each is read only if its types have particles. "
          "With `-c`, the lesser of the comoving and the physical length holds.",
      .unread = {"use_tree_below_softening", "allow_truncation_in_MAC", "rebuild_frequency",
                 "rebuild_active_fraction", "r_cut_min", "distributed_mesh", "mesh_uses_local_patches",
                 "comoving_nu_softening", "max_physical_nu_softening"}};
}
const Section gravity_section("Gravity", describe_gravity);
const Key gravity_eta_key("Gravity:eta", required, "The accuracy of time-steps; typically 0.025", positive,
                          Restart::may_change);
const Key opening_test_key("Gravity:MAC", required,
                           "`adaptive` or `gadget` for the error-controlled opening test, or `geometric`", {},
                           Restart::may_change);
const Key tolerance_key("Gravity:epsilon_fmm", required,
                        "The tolerance of the error-controlled test; typically 0.001", positive,
                        Restart::may_change);
const Key theta_key("Gravity:theta_cr", required,
                    "The opening angle of the first pass and of `geometric`; typically 0.7",
                    Limits::inside(0, 1), Restart::may_change);
const Key baryon_softening_key("Gravity:max_physical_baryon_softening", required,
                               "The physical softening of gas and stars", positive);
const Key dm_softening_key("Gravity:max_physical_DM_softening", required,
                           "The physical softening of dark matter and, without `-c`, of type 2", positive);
const Key comoving_baryon_softening_key("Gravity:comoving_baryon_softening", required,
                                        "With `-c`: the comoving softening of gas and stars", positive);
const Key comoving_dm_softening_key("Gravity:comoving_DM_softening", required,
                                    "With `-c`: the comoving softening of dark matter", positive);
const Key background_softening_key("Gravity:softening_ratio_background", required,
                                   "With `-c`: the softening of type 2 over (m / mean matter density)^⅓",
                                   positive);
const Key mesh_side_key("Gravity:mesh_side_length", required,
                        "The mesh's points along each axis of a periodic box, which must be a cube. Even, "
                        "and at least 2 `a_smooth` `r_cut_max`",
                        {2, 1 << 14});
const Key split_scale_key("Gravity:a_smooth", "1.25",
                          "The scale that splits the force between tree and mesh, in mesh cells", positive);
const Key cut_key(
    "Gravity:r_cut_max", "4.5",
    "The [range of the tree](physics.md#periodic-boxes) is 0.85 times this, in units of `a_smooth`",
    positive);

/// Without cosmology there is only the physical length, which then never changes.
void read_softening(Parameters& parameters, const Key& physical_key, const Key* comoving_key,
                    double& comoving, double& physical) {
  physical = parameters.real(physical_key);
  comoving = comoving_key != nullptr ? parameters.real(*comoving_key) : physical;
}

void read_mesh(Parameters& parameters, const Vec3d& box, GravitySettings& gravity) {
  if (box.x != box.y || box.x != box.z) {
    parameters.refuse(
        "InitialConditions:periodic",
        fmt::format("Periodic self-gravity needs a cubic box, not {} x {} x {}.", box.x, box.y, box.z));
  }
  gravity.mesh_side = parameters.integer(mesh_side_key);
  gravity.split_scale = parameters.single(split_scale_key);
  gravity.cut = parameters.single(cut_key);
  const double least = 2 * gravity.split_scale * gravity.cut;
  if (gravity.mesh_side % 2 != 0 || gravity.mesh_side < least) {
    parameters.refuse(mesh_side_key,
                      fmt::format("It must be even, and at least 2 a_smooth r_cut_max = {:g}.", least));
  }
}

}  // namespace

TimeSettings read_time_span(Parameters& parameters, bool cosmological) {
  TimeSettings time;
  if (cosmological) {
    time.begin = parameters.real(a_begin_key);
    time.end = parameters.real(a_end_key, Limits::above(time.begin));
  } else {
    time.begin = parameters.real(time_begin_key);
    time.end = parameters.real(time_end_key, Limits::above(time.begin));
  }
  return time;
}

void read_step_limits(Parameters& parameters, bool cosmological, TimeSettings& time) {
  time.dt_min = parameters.real(dt_min_key);
  time.dt_max = parameters.real(dt_max_key);
  if (time.dt_max < time.dt_min) parameters.refuse(dt_max_key, "It must not be below dt_min.");
  if (time.dt_max < std::ldexp(cosmological ? std::log(time.end / time.begin) : time.end - time.begin, -55)) {
    parameters.refuse(dt_max_key, "The shortest step is the length of the run over 2^55.");
  }
}

GravitySettings read_gravity(Parameters& parameters, const io::RunInfo& run, const io::TypeCounts& counts) {
  GravitySettings gravity;
  gravity.newton = run.newton;
  gravity.eta = parameters.single(gravity_eta_key);
  gravity.geometric = parameters.choice(opening_test_key, {"geometric", "adaptive", "gadget"}) == 0;
  gravity.theta = parameters.single(theta_key);

  if (!gravity.geometric) gravity.tolerance = parameters.single(tolerance_key);

  const bool expands = run.cosmology.has_value();
  if (counts[io::gas_type] + counts[io::star_type] + counts[io::black_hole_type] > 0) {
    read_softening(parameters, baryon_softening_key, expands ? &comoving_baryon_softening_key : nullptr,
                   gravity.gas_softening, gravity.max_gas_softening);
  }
  if (expands && counts[io::background_type] > 0) {
    const double density = (run.cosmology->cdm + run.cosmology->baryons) * run.cosmology->critical_density;
    if (density == 0)
      parameters.refuse(background_softening_key, "A universe without matter has no mean separation.");
    gravity.background_softening = parameters.real(background_softening_key) / std::cbrt(density);
  }
  if (counts[io::dark_type] > 0 || (!expands && counts[io::background_type] > 0)) {
    read_softening(parameters, dm_softening_key, expands ? &comoving_dm_softening_key : nullptr,
                   gravity.dark_softening, gravity.max_dark_softening);
  }
  if (run.simulation_box.periodic) read_mesh(parameters, run.simulation_box.size, gravity);
  return gravity;
}

}  // namespace starling::app
