#include "run/setup/potential_keys.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "physics/potentials/centred.hpp"
#include "physics/potentials/combined.hpp"
#include "physics/potentials/planar.hpp"

namespace starling::app {
namespace {

using namespace potentials;
using Shared = std::shared_ptr<const Potential>;

/// The keys of one potential, and what gives them meaning.
struct PotentialKeys {
  Parameters& parameters;
  std::string name;
  const Units& units;
  double newton;
  const SimulationBox& simulation_box;

  [[nodiscard]] std::string key(std::string_view word) const { return fmt::format("{}:{}", name, word); }
  [[nodiscard]] bool has(std::string_view word) const { return parameters.has(key(word)); }
  [[nodiscard]] bool flag(std::string_view word) const { return parameters.flag(key(word)); }
  [[noreturn]] void refuse(std::string_view word, std::string_view why) const {
    parameters.refuse(key(word), why);
  }

  [[nodiscard]] double real(std::string_view word) const { return parameters.real(key(word)); }

  /// Unlimited if it is not set.
  [[nodiscard]] double limit(std::string_view word) const { return has(word) ? real(word) : unlimited; }

  [[nodiscard]] Vec3d vector(std::string_view word) const { return parameters.vector(key(word)); }

  [[nodiscard]] Vec3d flattened(Vec3d v) const {
    for (int axis = simulation_box.dimension; axis < 3; ++axis) v[axis] = 0;
    return v;
  }

  [[nodiscard]] Centre centre(double softening) const {
    const Vec3d origin = flag("useabspos") ? Vec3d{} : 0.5 * simulation_box.size;
    return {flattened(origin + vector("position")), softening};
  }

  [[nodiscard]] double constant_named(std::string_view word) const {
    return std::ranges::find(constants::all, word, &Constant::name)->in(units);
  }

  [[nodiscard]] double hubble(double h) const { return h * constant_named("reduced_hubble"); }
};

std::vector<KeyInfo> with_centre(std::vector<KeyInfo> keys) {
  keys.push_back({"position", "[0, 0, 0]", "The centre, from the middle of the box"});
  keys.push_back({"velocity", optional,
                  "Of the centre at time 0. It then [orbits](potentials.md#several-potentials) in the "
                  "potentials that have none"});
  keys.push_back({"useabspos", "0", "Measure `position` from the corner of the box instead"});
  return keys;
}

KeyInfo softening_length() { return {"epsilon", required, "The softening length", non_negative}; }

KeyInfo share_of_period() {
  return {"timestep_mult", required, "The longest time-step, as a fraction of the period of a circular orbit",
          positive};
}

KeyInfo share_of_change() {
  return {"timestep_mult", optional,
          "The longest time-step, as a fraction of the time in which the field changes", positive};
}

KeySection describe_point_mass() {
  return KeySection{
      .keys = with_centre(
          {{"mass", required, "The mass M", positive},
           {"softening", "0", "The softening length. Not read by the type `point-mass`", non_negative},
           share_of_change()})};
}
const Section point_mass_section("PointMassPotential", describe_point_mass);

Shared point_mass(const PotentialKeys& keys, double softening) {
  return std::make_shared<PowerLaw<PointMass>>(
      keys.centre(softening), PointMass{keys.newton * keys.real("mass")}, keys.limit("timestep_mult"));
}

KeySection describe_isothermal() {
  return KeySection{
      .keys = with_centre(
          {{"vrot", required, "The circular speed", positive}, softening_length(), share_of_change()})};
}
const Section isothermal_section("IsothermalPotential", describe_isothermal);

Shared isothermal(const PotentialKeys& keys) {
  return std::make_shared<PowerLaw<Isothermal>>(keys.centre(keys.real("epsilon")),
                                                Isothermal{keys.real("vrot")}, keys.limit("timestep_mult"));
}

Shared galaxy(const PotentialKeys& keys, double softening, const std::vector<Sphere>& spheres,
              const std::optional<Disc>& disc = {}) {
  return std::make_shared<Galaxy>(keys.centre(softening), spheres, disc, keys.real("timestep_mult"));
}

/// The share of a halo's mass that is present as particles, and so is left out of the field.
double live_share(const PotentialKeys& keys) {
  const double share = keys.real("diskfraction") + keys.real("bulgefraction");
  if (share >= 1) keys.refuse("diskfraction", "With bulgefraction, it must stay below 1.");
  return share;
}

KeySection describe_hernquist() {
  return KeySection{
      .keys = with_centre(
          {{"mass", required, "The mass M", positive},
           {"scalelength", required, "The scale length b", positive},
           softening_length(),
           share_of_period(),
           {"idealizeddisk", "0",
            "Derive M and b from a halo, given by the first of `M200`, `V200` and `R200` that is not 0"},
           {"M200", "0", "The halo's mass", non_negative},
           {"V200", "0", "The halo's circular speed", non_negative},
           {"R200", "0", "The halo's radius", non_negative},
           {"concentration", required, "With `idealizeddisk`: that of the matching NFW halo", positive},
           {"h", required, "With `idealizeddisk`: H₀ over 100 km/s/Mpc", positive},
           {"diskfraction",
            required,
            "With `idealizeddisk`: the share of M200 that is present as a disc of particles",
            {0, 1}},
           {"bulgefraction",
            required,
            "With `idealizeddisk`: the share that is present as a bulge of particles",
            {0, 1}}})};
}
const Section hernquist_section("HernquistPotential", describe_hernquist);

/// From the first of M200, V200 and R200 that is not zero.
Halo200 halo_of_disc_galaxy(const PotentialKeys& keys) {
  const double hubble = keys.hubble(keys.real("h"));
  const double mass = keys.real("M200");
  const double speed = keys.real("V200");
  const double radius = keys.real("R200");
  const double gm =
      mass > 0 ? keys.newton * mass : std::pow(speed > 0 ? speed : 10 * hubble * radius, 3) / (10 * hubble);
  if (gm == 0) keys.refuse("M200", "With idealizeddisk, one of M200, V200 and R200 must be above 0.");
  return Halo200::of_mass(gm, hubble, keys.real("concentration"));
}

Shared hernquist(const PotentialKeys& keys, Hernquist (*match)(const Halo200&)) {
  Hernquist sphere;
  if (keys.flag("idealizeddisk")) {
    const Halo200 halo = halo_of_disc_galaxy(keys);
    sphere = match(halo);
    sphere.gm -= live_share(keys) * halo.gm;
  } else {
    sphere = {keys.newton * keys.real("mass"), keys.real("scalelength")};
  }
  return galaxy(keys, keys.real("epsilon"), {sphere});
}

KeySection describe_nfw() {
  return KeySection{
      .keys = with_centre(
          {{"M_200", required, "The halo's mass", positive},
           {"concentration", required, "R200 over the scale radius", positive},
           {"h", required, "H₀ over 100 km/s/Mpc", positive},
           {"diskfraction", "0", "The share of the mass that is present as a disc of particles", {0, 1}},
           {"bulgefraction", "0", "The share of the mass that is present as a bulge of particles", {0, 1}},
           softening_length(),
           share_of_period()})};
}
const Section nfw_section("NFWPotential", describe_nfw);

Shared nfw(const PotentialKeys& keys) {
  const auto halo = Halo200::of_mass(keys.newton * keys.real("M_200"), keys.hubble(keys.real("h")),
                                     keys.real("concentration"));
  return galaxy(keys, keys.real("epsilon"), {Nfw::of(halo, 1 - live_share(keys))});
}

KeySection describe_nfw_with_disc() {
  return KeySection{.keys = with_centre({{"M_200", required, "The halo's mass", positive},
                                         {"concentration", required, "R200 over the scale radius", positive},
                                         {"critical_density", required, "Defines R200", positive},
                                         {"Mdisk", required, "The disc's mass", non_negative},
                                         {"Rdisk", required, "The disc's scale length", non_negative},
                                         {"Zdisk", required, "The disc's scale height", positive},
                                         share_of_period()})};
}
const Section nfw_with_disc_section("NFW_MNPotential", describe_nfw_with_disc);

Shared nfw_with_disc(const PotentialKeys& keys) {
  constexpr double softening = 0.05;  // SWIFT has no key for it.
  const double hubble = std::sqrt(8 * std::numbers::pi / 3 * keys.newton * keys.real("critical_density"));
  const auto halo = Halo200::of_mass(keys.newton * keys.real("M_200"), hubble, keys.real("concentration"));
  const Disc disc{keys.newton * keys.real("Mdisk"), keys.real("Rdisk"), keys.real("Zdisk")};
  return galaxy(keys, softening, {Nfw::of(halo)}, disc);
}

KeySection describe_milky_way() {
  return KeySection{
      .unread = {"df_*"},
      .keys =
          with_centre({{"M_200_Msun", "1.4741031542774076e12", "The halo's mass", positive},
                       {"concentration", "9.823403437774843", "R200 over the scale radius", positive},
                       {"H", "1.2778254614201471", "In 100 km/s/Mpc; defines R200", positive},
                       {"Mdisk_kpc", "6.8e10", "The disc's mass, in solar masses", non_negative},
                       {"Rdisk_kpc", "3", "The disc's scale length", non_negative},
                       {"Zdisk_kpc", "0.28", "The disc's scale height", positive},
                       {"amplitude_Msun_per_kpc3", "1e10", "A, in the bulge's ρ = A (r₁/r)^α exp(−r²/r_c²)",
                        non_negative},
                       {"r_1_kpc", "1", "The bulge's r₁", positive},
                       {"alpha", "1.8", "The bulge's α: below 3, and not 2", non_negative},
                       {"r_c_kpc", "1.9", "The bulge's r_c", positive},
                       {"potential_factors", "[0.4367419745056084, 1.002641971008805, 0.022264787598364262]",
                        "The weights of halo, disc and bulge"},
                       {"with_dynamical_friction", "0", "Must be 0"},
                       softening_length(),
                       share_of_period()})};
}
const Section milky_way_section("MWPotential2014Potential", describe_milky_way);

/// MWPotential2014 of Bovy (2015).
Shared milky_way(const PotentialKeys& keys) {
  if (keys.flag("with_dynamical_friction")) {
    keys.refuse("with_dynamical_friction", "That asks for dynamical friction, which Starling does not have.");
  }
  const double kpc = 1000 * keys.constant_named("parsec");
  const double g_sun = keys.newton * keys.constant_named("solar_mass");
  const auto [halo_weight, disc_weight, bulge_weight] = keys.vector("potential_factors");
  if (std::min({halo_weight, disc_weight, bulge_weight}) < 0)
    keys.refuse("potential_factors", "None may be negative.");

  const auto halo = Halo200::of_mass(g_sun * keys.real("M_200_Msun"), keys.hubble(keys.real("H")),
                                     keys.real("concentration"));
  const Disc disc{disc_weight * g_sun * keys.real("Mdisk_kpc"), kpc * keys.real("Rdisk_kpc"),
                  kpc * keys.real("Zdisk_kpc")};

  const double slope = keys.real("alpha");
  if (slope == 2 || slope >= 3) keys.refuse("alpha", "It must be below 3, and not 2.");
  const double cut = keys.real("r_c_kpc");
  const double density = keys.real("amplitude_Msun_per_kpc3") * std::pow(keys.real("r_1_kpc") / cut, slope);
  const CutPowerLaw bulge(bulge_weight * g_sun * density / (kpc * kpc * kpc), slope, cut * kpc);
  return galaxy(keys, keys.real("epsilon"), {Nfw::of(halo, halo_weight), bulge}, disc);
}

KeySection describe_disc_patch() {
  return KeySection{
      .keys = {{"surface_density", required, "The surface density Σ", positive},
               {"scale_height", required, "The scale height b", positive},
               {"x_disc", required, "The position of the mid-plane"},
               {"x_trunc", optional, "The distance at which the force starts to fade", positive},
               {"x_max", optional, "The distance at which the force ends", positive},
               {"growth_time", "0", "The time over which the field grows, in units of √(b/GΣ)", non_negative},
               {"timestep_mult", required,
                "The longest time-step, as a fraction of the patch's shortest time scale", positive}}};
}
const Section disc_patch_section("DiscPatchPotential", describe_disc_patch);

Shared disc_patch(const PotentialKeys& keys) {
  DiscPatch::Shape shape{keys.newton * keys.real("surface_density"), keys.real("scale_height"),
                         keys.real("x_disc"), keys.limit("x_trunc"), keys.limit("x_max")};
  if (shape.taper_begin > shape.taper_end) keys.refuse("x_max", "It needs an x_trunc that is no larger.");
  if (shape.taper_end == unlimited) shape.taper_begin = unlimited;
  return std::make_shared<DiscPatch>(shape, keys.real("growth_time"), keys.real("timestep_mult"));
}

KeySection describe_constant() {
  return KeySection{.keys = {{"g_cgs", required, "The acceleration: three values, in cm/s²"}}};
}
const Section constant_section("ConstantPotential", describe_constant);

Shared constant(const PotentialKeys& keys) {
  if (!keys.has("g_cgs")) keys.refuse("g_cgs", "Give the acceleration in cm/s^2, as three numbers.");
  return std::make_shared<Uniform>(keys.flattened(keys.vector("g_cgs")) *
                                   cgs.to(keys.units, {.length = 1, .time = -2}));
}

KeySection describe_sine_wave() {
  return KeySection{.keys = {{"amplitude", required, "The amplitude A"},
                             {"growth_time", "0", "The field grows linearly until this time", non_negative},
                             {"timestep_limit", optional, "The longest time-step", positive}}};
}
const Section sine_wave_section("SineWavePotential", describe_sine_wave);

Shared sine_wave(const PotentialKeys& keys) {
  return std::make_shared<SineWave>(keys.real("amplitude"), keys.real("growth_time"),
                                    keys.limit("timestep_limit"));
}

struct PotentialType {
  std::string_view name, section;
  Shared (*read)(const PotentialKeys&);
};

/// By the names of SWIFT's --with-ext-potential. The first with a section is the one that the section
/// implies.
constexpr auto types = std::to_array<PotentialType>({
    {"point-mass-softened", "PointMassPotential",
     [](const PotentialKeys& keys) { return point_mass(keys, keys.real("softening")); }},
    {"point-mass", "PointMassPotential", [](const PotentialKeys& keys) { return point_mass(keys, 0); }},
    {"isothermal", "IsothermalPotential", isothermal},
    {"hernquist", "HernquistPotential",
     [](const PotentialKeys& keys) { return hernquist(keys, Hernquist::enclosing); }},
    {"hernquist-sdmh05", "HernquistPotential",
     [](const PotentialKeys& keys) { return hernquist(keys, Hernquist::totalling); }},
    {"nfw", "NFWPotential", nfw},
    {"nfw-mn", "NFW_MNPotential", nfw_with_disc},
    {"MWPotential2014", "MWPotential2014Potential", milky_way},
    {"disc-patch", "DiscPatchPotential", disc_patch},
    {"constant", "ConstantPotential", constant},
    {"sine-wave", "SineWavePotential", sine_wave},
    {"none", "", [](const PotentialKeys& /*keys*/) -> Shared { return std::make_shared<Uniform>(Vec3d{}); }},
});

KeySection describe_potential() {
  return KeySection{.note =
                        "With `-g`, as are all the sections whose names end in `Potential`. [External "
                        "potentials](potentials.md) has the formulas."};
}
const Section potential_section("Potential", describe_potential);
const Key type_key(
    "Potential:type", optional,
    "One type or a list, such as `[nfw, hernquist]`. It chooses among the sections and their variants");

std::string_view implied_type(const Parameters& parameters, bool may_be_none) {
  std::vector<std::string_view> sections, present;
  for (const PotentialType& type : types) {
    if (type.section.empty() || (!sections.empty() && sections.back() == type.section)) continue;
    sections.push_back(type.section);
    if (parameters.has_section(type.section)) present.push_back(type.name);
  }
  if (present.empty() && may_be_none) return "none";
  if (present.empty()) {
    parameters.refuse(
        type_key, fmt::format("--external-gravity needs one of the sections {}.", fmt::join(sections, ", ")));
  }
  if (present.size() > 1) {
    parameters.refuse(
        type_key,
        fmt::format("It must choose among the potentials that have a section, or list those to add up: [{}].",
                    fmt::join(present, ", ")));
  }
  return present.front();
}

std::vector<const PotentialType*> choose_types(Parameters& parameters, bool may_be_none) {
  const std::string list = parameters.has(type_key)
                               ? parameters.text(type_key)
                               : parameters.text(type_key, implied_type(parameters, may_be_none));
  std::vector<const PotentialType*> chosen;
  for (const std::string_view name : items_of(list)) {
    chosen.push_back(
        std::ranges::find(types, lower(name), [](const PotentialType& type) { return lower(type.name); }));
  }
  if (chosen.empty() || std::ranges::count(chosen, types.end()) > 0)
    parameters.refuse(type_key,
                      fmt::format("Starling has only: {}.",
                                  fmt::join(types | std::views::transform(&PotentialType::name), ", ")));
  return chosen;
}

constexpr int most_of_a_kind = 9;

std::string numbered(std::string_view section, std::ptrdiff_t number) {
  return number > 1 ? fmt::format("{}_{}", section, number) : std::string(section);
}

void pass_over_other_sections(Parameters& parameters, const std::vector<const PotentialType*>& chosen) {
  for (const PotentialType& type : types) {
    if (type.section.empty()) continue;
    const auto uses = std::ranges::count(chosen, type.section, &PotentialType::section);
    if (uses == 0) parameters.ignore(type.section);
    if (uses > most_of_a_kind)
      parameters.refuse(type_key, fmt::format("It may name a kind {} times.", most_of_a_kind));
    for (auto number = std::max<std::ptrdiff_t>(uses + 1, 2); number <= most_of_a_kind; ++number) {
      if (const std::string section = numbered(type.section, number); parameters.has_section(section))
        parameters.refuse(
            type_key, fmt::format("For the section {}, it must list that type {} times.", section, number));
    }
  }
}

Shared set_moving(const PotentialKeys& keys, Shared at_rest, const Potential& field,
                  const std::optional<DateRange>& times) {
  if (!times) keys.refuse("velocity", "A potential cannot move in a run with --cosmology.");
  const auto is_set = [&](const char* word) { return find_key(keys.key(word)) != nullptr && keys.has(word); };
  const Centre centre = keys.centre(is_set("epsilon") ? keys.real("epsilon")
                                                      : (is_set("softening") ? keys.real("softening") : 0));
  try {
    return std::make_shared<Moving>(
        std::move(at_rest), centre,
        Orbit(centre.position, keys.flattened(keys.vector("velocity")), field, *times));
  } catch (const InputError& error) {
    keys.refuse("velocity", error.what());
  }
}

}  // namespace

Shared read_potential(Parameters& parameters, const Units& units, double newton,
                      const SimulationBox& simulation_box, bool may_be_none,
                      const std::optional<DateRange>& times) {
  const std::vector<const PotentialType*> chosen = choose_types(parameters, may_be_none);
  pass_over_other_sections(parameters, chosen);
  std::vector<Shared> parts;
  std::vector<std::pair<PotentialKeys, Shared>> moving;
  for (auto type = chosen.begin(); type != chosen.end(); ++type) {
    const auto number =
        std::ranges::count(chosen.begin(), type + 1, (*type)->section, &PotentialType::section);
    const PotentialKeys keys{parameters, numbered((*type)->section, number), units, newton, simulation_box};
    if (find_key(keys.key("velocity")) != nullptr && keys.has("velocity")) {
      moving.emplace_back(keys, (*type)->read(keys));
    } else {
      parts.push_back((*type)->read(keys));
    }
  }
  const Sum still(parts);
  for (const auto& [keys, at_rest] : moving) parts.push_back(set_moving(keys, at_rest, still, times));
  return parts.size() == 1 ? parts.front() : std::make_shared<Sum>(parts);
}

}  // namespace starling::app
