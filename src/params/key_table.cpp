#include <initializer_list>

#include "params/keys.hpp"

namespace starling {
namespace {

using Keys = std::vector<Key>;

Keys joined(std::initializer_list<Keys> lists) {
  Keys all;
  for (const Keys& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

// clang-format off
std::vector<KeySection> make_key_table() {
  constexpr std::string_view required = Key::required, optional = Key::optional;
  const auto units = [](std::string_view fallback) {
    return Keys{{"UnitMass_in_cgs", fallback, "The unit of mass, in g"},
                {"UnitLength_in_cgs", fallback, "Of length, in cm"},
                {"UnitVelocity_in_cgs", fallback, "Of velocity, in cm/s"},
                {"UnitCurrent_in_cgs", fallback, "Of current, in A"},
                {"UnitTemp_in_cgs", fallback, "Of temperature, in K"}};
  };
  const Keys times{
      {"delta_time", required, "Between [outputs](parameters.md#output-times); with `-c`, a ratio of scale factors"},
      {"time_first", "0", "Where that series starts"},
      {"scale_factor_first", "0.1", "The same, with `-c`"},
      {"output_list_on", "0", "Take the times from a list instead"},
      {"output_list", required, "The list's file"}};
  const Keys centre{
      {"position", "[0, 0, 0]", "The centre, from the middle of the box"},
      {"useabspos", "0", "Measure it from the corner instead"}};
  const Key epsilon{"epsilon", required, "The softening length"};
  const Key share_of_period{"timestep_mult", required, "The longest step over the circular period"};
  const Key share_of_change{"timestep_mult", optional, "The longest step over the time in which the field changes"};

  return {
    {"InternalUnitSystem", "", units(required)},
    {"PhysicalConstants", "", {{"G", optional, "Newton's constant, in place of 6.6743e-8 in CGS"}}, {"mu_0"}},
    {"MetaData", "", {{"run_name", "Untitled simulation", "Written into snapshots and logs"}}},
    {"Physics", "", {
      {"run_without", optional, "A list of [physics that the input asks for](files.md#physics-that-starling-lacks) and Starling lacks, such as `[MHD]`"}}},
    {"TimeIntegration", "With `-c` the two times are not read, and the limits are on the change of ln a.", {
      {"time_begin", optional, "The start of the run. Otherwise the `Time` of the initial conditions; see also [snapshots](files.md#from-a-snapshot)"},
      {"time_end", required, "Its end"},
      {"dt_min", required, "A shorter step ends the run"},
      {"dt_max", required, "The longest step"},
      {"max_dt_RMS_factor", "0.25", "With `-c`: the displacement in one step, at the r.m.s. speed, over the particles' separation"},
      {"dt_RMS_use_gas_only", "0", "Leave stars out of the baryons' speed"}},
     {"max_nr_rt_subcycles"}},
    {"Cosmology", "With `-c`. Curvature is the remainder. The universe must expand all the way from a = 0 to `a_end`. "
                  "`Omega_m` is refused unless it is −1, and so are neutrinos (`N_nu`, `N_ur`).", {
      {"a_begin", optional, "The first scale factor. Otherwise that of the initial conditions"},
      {"a_end", required, "The last"},
      {"h", required, "H₀ over 100 km/s/Mpc"},
      {"Omega_cdm", required, "Dark matter"},
      {"Omega_b", required, "Baryons"},
      {"Omega_lambda", required, "Dark energy"},
      {"Omega_r", "0", "Radiation"},
      {"w_0", "-1", "Dark energy has w = `w_0` + `w_a` (1 − a)"},
      {"w_a", "0", "The slope of w"},
      {"N_nu", optional, "Must be 0"},
      {"N_ur", optional, "Must be 0"}},
     {"T_nu_0", "M_nu_eV", "deg_nu"}},
    {"InitialConditions", "", {
      {"file_name", required, "An [HDF5 file](files.md#initial-conditions), any piece of it, its base name or its folder"},
      {"periodic", required, "Whether the box wraps around"},
      {"dimension", optional, "1, 2 or 3, in place of the header's `Dimension`"},
      {"box_size", optional, "One to three sides, in place of the header's `BoxSize`. 0 is no box"},
      {"type_map", optional, "For each of the file's types in turn, the type that it is run as, or −1 to leave it out"},
      {"remap_ids", "0", "Number the particles from 1, by type and then in the order of the file"},
      {"replicate", "1", "Tile the box so many times along each axis in use"},
      {"shift", "[0, 0, 0]", "Then move every particle"},
      {"cleanup_h_factors", "0", "With `-c`: divide lengths and masses by h, if they have no [labels](files.md#units-and-labels)"},
      {"cleanup_velocity_factors", "0", "With `-c`: multiply velocities by √`a_begin`, likewise. If one of the two is 1, both must be given"},
      {"ignore_labels", "0", "Go by those two keys and the header's units alone"},
      {"override_cosmology", "0", "Run although the file states another cosmology or scale factor"},
      {"fresh_start", "0", "Take a [snapshot](files.md#from-a-snapshot) as plain initial conditions, to which every key applies"},
      {"accept_partial", "0", "Start from a snapshot that lacks some of its run's particles or evolved fields"},
      {"generate_gas_in_ics", "0", "Split each particle of type 1 into dark matter and gas. Needs `-c`, `-s` and `SPH:initial_temperature`"},
      {"metadata_group_name", "ICs_parameters", "An HDF5 group to copy into snapshots"}},
     {"cleanup_smoothing_lengths", "smoothing_length_scaling", "stars_smoothing_length", "black_holes_smoothing_length"}},
    {"SPH", "With `-s`.", {
      {"resolution_eta", required, "The smoothing length over the particles' separation, from 0.8 to 4; typically 1.2348"},
      {"CFL_condition", required, "The Courant factor; typically 0.1"},
      {"scheme", "sphenix", "Or `gadget2`, `minimal`"},
      {"kernel", "cubic-spline", "Or `quartic-spline`, `quintic-spline`, `wendland-C2`, `wendland-C4`, `wendland-C6`"},
      {"adiabatic_index", "5/3", "γ"},
      {"equation_of_state", optional, "Only `ideal-gas`. With it, a section `EoS` is passed over and not refused"},
      {"use_mass_weighted_num_ngb", "0", "Count each neighbour by its mass over the particle's own"},
      {"h_tolerance", "1e-4", "The relative accuracy of smoothing lengths"},
      {"h_max", optional, "The largest smoothing length"},
      {"h_min_ratio", "0", "With `-G`: the least support of a kernel over that of the softening"},
      {"max_volume_change", "1.4", "Of a kernel, in one step"},
      {"initial_temperature", "0", "If above 0, it replaces the file's energies"},
      {"minimal_temperature", "0", "A floor"},
      {"H_mass_fraction", "0.752", "For turning those two into energies"},
      {"H_ionization_temperature", "1e4", "Above it, the gas counts as ionised"},
      {"viscosity_alpha", optional, "SPHENIX starts from 0.1, and the other schemes keep 0.8"},
      {"viscosity_alpha_min", "0", "SPHENIX: the least viscosity"},
      {"viscosity_alpha_max", "2", "SPHENIX: the most"},
      {"viscosity_length", "0.05", "SPHENIX: sets the rate of its decay"},
      {"diffusion_alpha", "0", "SPHENIX: the initial conduction"},
      {"diffusion_alpha_min", "0", "SPHENIX: the least"},
      {"diffusion_alpha_max", "1", "SPHENIX: the most"},
      {"diffusion_beta", "1", "SPHENIX: sets the rate of its growth"},
      {"entropy_floor", optional, "Must be `none`"},
      {"pressure_floor", optional, "Must be `none`"},
      {"particle_splitting", optional, "Must be 0"}},
     {"max_ghost_iterations", "particle_splitting_*"}},
    {"Stars", "With `-S`.", {
      {"resolution_eta", optional, "For the stars' [smoothing lengths](files.md#smoothing-lengths-of-stars), in place of the gas's"}},
     {}},
    {"Gravity", "With `-G`. Softenings are Plummer-equivalent, and each is read only if its types have particles.", {
      {"eta", required, "The accuracy of time-steps; typically 0.025"},
      {"MAC", required, "`adaptive` or `gadget` for the error-controlled opening test, or `geometric`"},
      {"epsilon_fmm", required, "That test's tolerance; typically 0.001"},
      {"theta_cr", required, "The opening angle of the first pass and of `geometric`; typically 0.7"},
      {"max_physical_baryon_softening", required, "Of gas and stars"},
      {"max_physical_DM_softening", required, "Of dark matter and, without `-c`, of type 2"},
      {"comoving_baryon_softening", required, "With `-c`. The lesser of the comoving and the physical length holds"},
      {"comoving_DM_softening", required, "Likewise"},
      {"softening_ratio_background", required, "With `-c`: the softening of type 2 over (m / mean matter density)^⅓"},
      {"mesh_side_length", required, "In a periodic box, which must be a cube. Even, and at least 2 `a_smooth` `r_cut_max`"},
      {"a_smooth", "1.25", "The scale that splits tree and mesh, in mesh cells"},
      {"r_cut_max", "4.5", "The range of the tree, in those scales"}},
     {"use_tree_below_softening", "allow_truncation_in_MAC", "rebuild_frequency", "rebuild_active_fraction", "r_cut_min",
      "distributed_mesh", "mesh_uses_local_patches", "comoving_nu_softening", "max_physical_nu_softening"}},
    {"Snapshots", "Units are the internal ones unless they are given here.", joined({{
      {"basename", required, "Files are `BASENAME_NNNN.hdf5`"},
      {"subdir", ".", "Their folder, which is made if it is missing"}}, times, {
      {"compression", "0", "The level of gzip, up to 9"},
      {"distributed", "0", "[A file for each rank](files.md#distributed-snapshots)"},
      {"select_output_on", "0", "Write only [a selection](parameters.md#selections) of the fields"},
      {"select_output", required, "The file of selections"},
      {"subsample", optional, "Seven switches, by type: write only a share of the particles, chosen by their IDs alone"},
      {"subsample_fraction", optional, "The seven shares, otherwise 1"},
      {"use_delta_from_edge", "0", "Keep coordinates away from the far side of the box"},
      {"delta_from_edge", required, "By this much"},
      {"run_on_dump", "0", "After each snapshot, rank 0 runs a command in a shell and waits. A failure gets a warning"},
      {"dump_command", required, "The base name and the number are added as two quoted arguments"},
      {"invoke_fof", "0", "Find groups with each snapshot. It is 1 with `--fof`, and must agree with that flag"},
      {"invoke_ps", "0", "Measure power spectra with each snapshot. Needs `--power`"},
      {"invoke_stf", optional, "Must be 0"}}, units(optional)}),
     {"lustre_OST_*", "recording_triggers_*"}},
    {"Statistics", "", joined({times, {
      {"energy_file_name", "statistics", "`.txt` is appended"},
      {"timestep_file_name", "timesteps", "Likewise"}}}),
     {"rt_subcycles_file_name"}},
    {"Restarts", "See [Checkpoints and faults](restarts.md).", {
      {"enable", "1", "Write checkpoints at intervals"},
      {"delta_hours", "5", "The interval, by the wall clock"},
      {"subdir", "restart", "Their folder"},
      {"basename", "swift", "`.hdf5` is appended"},
      {"save", "1", "Keep the one before as well"},
      {"onexit", "1", "Write one when the run ends, from which it can be [extended](restarts.md#extending-a-run)"},
      {"stop_steps", "100", "Steps between looks for the file `stop`"},
      {"max_run_time", optional, "Save and stop after so many hours"},
      {"resubmit_on_exit", "0", "Rank 0 then runs a command in a shell"},
      {"resubmit_command", required, "That command"}},
     {"lustre_OST_*"}},
    {"FOF", "With `--fof`: see [groups](groups.md).", {
      {"basename", required, "Catalogues are `BASENAME_NNNN.hdf5`, with the snapshot's number or label. It may include a folder"},
      {"linking_types", required, "Seven switches, by type. Two such particles nearer than the linking length are in one group"},
      {"attaching_types", required, "Such a particle takes the group of the nearest linking particle within that length, if that has one"},
      {"min_group_size", required, "The fewest linking particles in a group"},
      {"absolute_linking_length", "-1", "Comoving; −1 is not set. It wins over the ratio, and is required without `-c`"},
      {"linking_length_ratio", required, "The length over (m / Ω ρ_crit,0)^⅓, where m is the mean mass of type 1, and Ω is Ω_cdm with `-s` and Ω_m without"},
      {"group_id_offset", "1", "The first group's ID"},
      {"group_id_default", "2147483647", "The ID of particles in no group"},
      {"seed_black_holes_enabled", "0", "Must be 0"}},
     {"time_first", "scale_factor_first", "delta_time", "output_list*", "black_hole_*", "dump_catalogue_when_seeding"}},
    {"PowerSpectrum", "With `--power`: see [power spectra](power-spectra.md). `Snapshots:invoke_ps` makes the times optional.", joined({{
      {"requested_spectra", required, "Pairs of fields, such as `[\"matter-matter\", \"cdm-gas\"]`"},
      {"num_folds", required, "Measurements to combine; 1 is the box as it is"},
      {"fold_factor", "4", "Each folding divides the side of the box by this"},
      {"grid_side_length", "256", "From 8 to 8192"},
      {"window_order", "3", "1 is the nearest point, 2 cloud-in-cell, 3 the triangular cloud"},
      {"shift_centre_small_k_bins", "1", "The combined file gives the mean k of a shell's modes, not the shell's middle"}}, times})},
    {"Scheduler", "", {}, {"*"}},
    {"DomainDecomposition", "", {}, {"*"}},

    {"Potential", "With `-g`, as are all the sections below. [External potentials](potentials.md) has the formulas.", {
      {"type", optional, "Chooses among several sections, or between the variants of one"}}},
    {"PointMassPotential", "", joined({centre, {
      {"mass", required, "M"},
      {"softening", "0", "Not read by the type `point-mass`"}, share_of_change}})},
    {"IsothermalPotential", "", joined({centre, {{"vrot", required, "The circular speed"}, epsilon, share_of_change}})},
    {"HernquistPotential", "", joined({centre, {
      {"mass", required, "M"},
      {"scalelength", required, "b"}, epsilon, share_of_period,
      {"idealizeddisk", "0", "Derive M and b from the keys below"},
      {"M200", "0", "The halo's mass"},
      {"V200", "0", "Or else its circular speed"},
      {"R200", "0", "Or else its radius"},
      {"concentration", required, "Of the matching NFW halo"},
      {"h", required, "H₀ over 100 km/s/Mpc"},
      {"diskfraction", required, "The share of M200 that is present as a disc of particles"},
      {"bulgefraction", required, "And as a bulge"}}})},
    {"NFWPotential", "", joined({centre, {
      {"M_200", required, "The halo's mass"},
      {"concentration", required, "R200 over the scale radius"},
      {"h", required, "H₀ over 100 km/s/Mpc"},
      {"diskfraction", "0", "The share of the mass that is present as a disc of particles"},
      {"bulgefraction", "0", "And as a bulge"}, epsilon, share_of_period}})},
    {"NFW_MNPotential", "", joined({centre, {
      {"M_200", required, "The halo's mass"},
      {"concentration", required, "R200 over the scale radius"},
      {"critical_density", required, "Defines R200"},
      {"Mdisk", required, "The disc's mass"},
      {"Rdisk", required, "Its scale length"},
      {"Zdisk", required, "Its scale height"}, share_of_period}})},
    {"MWPotential2014Potential", "", joined({centre, {
      {"M_200_Msun", "1.4741031542774076e12", "The halo's mass"},
      {"concentration", "9.823403437774843", "R200 over the scale radius"},
      {"H", "1.2778254614201471", "In 100 km/s/Mpc; defines R200"},
      {"Mdisk_kpc", "6.8e10", "The disc's mass, in solar masses"},
      {"Rdisk_kpc", "3", "Its scale length"},
      {"Zdisk_kpc", "0.28", "Its scale height"},
      {"amplitude_Msun_per_kpc3", "1e10", "A, in the bulge's ρ = A (r₁/r)^α exp(−r²/r_c²)"},
      {"r_1_kpc", "1", "r₁"},
      {"alpha", "1.8", "α: below 3, and not 2"},
      {"r_c_kpc", "1.9", "r_c"},
      {"potential_factors", "[0.4367419745056084, 1.002641971008805, 0.022264787598364262]", "The weights of halo, disc and bulge"},
      {"with_dynamical_friction", "0", "Must be 0"}, epsilon, share_of_period}}),
     {"df_*"}},
    {"DiscPatchPotential", "", {
      {"surface_density", required, "Σ"},
      {"scale_height", required, "b"},
      {"x_disc", required, "The mid-plane"},
      {"x_trunc", optional, "The distance at which the force starts to fade"},
      {"x_max", optional, "That at which it ends"},
      {"growth_time", "0", "In units of √(b/GΣ)"},
      {"timestep_mult", required, "The longest step over the least of the patch's time scales"}}},
    {"ConstantPotential", "", {{"g_cgs", required, "The acceleration: three values, in cm/s²"}}},
    {"SineWavePotential", "", {
      {"amplitude", required, "A"},
      {"growth_time", "0", "The field grows linearly until then"},
      {"timestep_limit", optional, "The longest step"}}},
  };
}
// clang-format on

}  // namespace

std::span<const KeySection> key_sections() {
  static const std::vector<KeySection> table = make_key_table();
  return table;
}

}  // namespace starling
