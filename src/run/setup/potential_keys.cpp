#include "run/setup/potential_keys.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "physics/potentials/centred.hpp"
#include "physics/potentials/planar.hpp"

namespace starling::app {
namespace {

using namespace potentials;
using Shared = std::shared_ptr<const Potential>;

/// The keys of one potential, and what gives them meaning.
struct Section {
  Parameters& parameters;
  std::string_view name;
  const Units& units;
  double newton;
  const SimulationBox& simulation_box;

  [[nodiscard]] std::string key(std::string_view word) const { return fmt::format("{}:{}", name, word); }
  [[nodiscard]] bool has(std::string_view word) const { return parameters.has(key(word)); }
  [[nodiscard]] bool flag(std::string_view word) const { return parameters.flag(key(word)); }
  [[noreturn]] void refuse(std::string_view word, std::string_view why) const {
    parameters.refuse(key(word), why);
  }

  [[nodiscard]] double real(std::string_view word, Limits range = positive) const {
    return parameters.real(key(word), range);
  }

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

Shared point_mass(const Section& keys, double softening) {
  return std::make_shared<PowerLaw<PointMass>>(
      keys.centre(softening), PointMass{keys.newton * keys.real("mass")}, keys.limit("timestep_mult"));
}

Shared isothermal(const Section& keys) {
  return std::make_shared<PowerLaw<Isothermal>>(keys.centre(keys.real("epsilon", non_negative)),
                                                Isothermal{keys.real("vrot")}, keys.limit("timestep_mult"));
}

Shared galaxy(const Section& keys, double softening, const std::vector<Sphere>& spheres,
              const std::optional<Disc>& disc = {}) {
  return std::make_shared<Galaxy>(keys.centre(softening), spheres, disc, keys.real("timestep_mult"));
}

/// The share of a halo's mass that is present as particles, and so is left out of the field.
double live_share(const Section& keys) {
  const double share = keys.real("diskfraction", {0, 1}) + keys.real("bulgefraction", {0, 1});
  if (share >= 1) keys.refuse("diskfraction", "With bulgefraction, it must stay below 1.");
  return share;
}

/// From the first of M200, V200 and R200 that is not zero.
Halo200 halo_of_disc_galaxy(const Section& keys) {
  const double hubble = keys.hubble(keys.real("h"));
  const double mass = keys.real("M200", non_negative);
  const double speed = keys.real("V200", non_negative);
  const double radius = keys.real("R200", non_negative);
  const double gm =
      mass > 0 ? keys.newton * mass : std::pow(speed > 0 ? speed : 10 * hubble * radius, 3) / (10 * hubble);
  if (gm == 0) keys.refuse("M200", "With idealizeddisk, one of M200, V200 and R200 must be above 0.");
  return Halo200::of_mass(gm, hubble, keys.real("concentration"));
}

Shared hernquist(const Section& keys, Hernquist (*match)(const Halo200&)) {
  Hernquist sphere;
  if (keys.flag("idealizeddisk")) {
    const Halo200 halo = halo_of_disc_galaxy(keys);
    sphere = match(halo);
    sphere.gm -= live_share(keys) * halo.gm;
  } else {
    sphere = {keys.newton * keys.real("mass"), keys.real("scalelength")};
  }
  return galaxy(keys, keys.real("epsilon", non_negative), {sphere});
}

Shared nfw(const Section& keys) {
  const auto halo = Halo200::of_mass(keys.newton * keys.real("M_200"), keys.hubble(keys.real("h")),
                                     keys.real("concentration"));
  return galaxy(keys, keys.real("epsilon", non_negative), {Nfw::of(halo, 1 - live_share(keys))});
}

Shared nfw_with_disc(const Section& keys) {
  constexpr double softening = 0.05;  // SWIFT has no key for it.
  const double hubble = std::sqrt(8 * std::numbers::pi / 3 * keys.newton * keys.real("critical_density"));
  const auto halo = Halo200::of_mass(keys.newton * keys.real("M_200"), hubble, keys.real("concentration"));
  const Disc disc{keys.newton * keys.real("Mdisk", non_negative), keys.real("Rdisk", non_negative),
                  keys.real("Zdisk")};
  return galaxy(keys, softening, {Nfw::of(halo)}, disc);
}

/// MWPotential2014 of Bovy (2015).
Shared milky_way(const Section& keys) {
  if (keys.flag("with_dynamical_friction")) {
    keys.refuse("with_dynamical_friction", "That asks for dynamical friction, which Starling does not have.");
  }
  const double kpc = 1000 * keys.constant_named("parsec");
  const double g_sun = keys.newton * keys.constant_named("solar_mass");
  const auto [halo_weight, disc_weight, bulge_weight] = keys.vector("potential_factors");
  if (std::min({halo_weight, disc_weight, bulge_weight}) < 0)
    keys.refuse("potential_factors", "None may be negative.");

  const auto halo =
      Halo200::of_mass(g_sun * keys.real("M_200_Msun", positive), keys.hubble(keys.real("H", positive)),
                       keys.real("concentration", positive));
  const Disc disc{disc_weight * g_sun * keys.real("Mdisk_kpc", non_negative),
                  kpc * keys.real("Rdisk_kpc", non_negative), kpc * keys.real("Zdisk_kpc", positive)};

  const double slope = keys.real("alpha", non_negative);
  if (slope == 2 || slope >= 3) keys.refuse("alpha", "It must be below 3, and not 2.");
  const double cut = keys.real("r_c_kpc", positive);
  const double density = keys.real("amplitude_Msun_per_kpc3", non_negative) *
                         std::pow(keys.real("r_1_kpc", positive) / cut, slope);
  const CutPowerLaw bulge(bulge_weight * g_sun * density / (kpc * kpc * kpc), slope, cut * kpc);
  return galaxy(keys, keys.real("epsilon", non_negative), {Nfw::of(halo, halo_weight), bulge}, disc);
}

Shared disc_patch(const Section& keys) {
  DiscPatch::Shape shape{keys.newton * keys.real("surface_density"), keys.real("scale_height"),
                         keys.real("x_disc", {}), keys.limit("x_trunc"), keys.limit("x_max")};
  if (shape.taper_begin > shape.taper_end) keys.refuse("x_max", "It needs an x_trunc that is no larger.");
  if (shape.taper_end == unlimited) shape.taper_begin = unlimited;
  return std::make_shared<DiscPatch>(shape, keys.real("growth_time", non_negative),
                                     keys.real("timestep_mult"));
}

Shared constant(const Section& keys) {
  if (!keys.has("g_cgs")) keys.refuse("g_cgs", "Give the acceleration in cm/s^2, as three numbers.");
  return std::make_shared<Uniform>(keys.flattened(keys.vector("g_cgs")) *
                                   cgs.to(keys.units, {.length = 1, .time = -2}));
}

Shared sine_wave(const Section& keys) {
  return std::make_shared<SineWave>(keys.real("amplitude", {}), keys.real("growth_time", non_negative),
                                    keys.limit("timestep_limit"));
}

struct Type {
  std::string_view name, section;
  Shared (*read)(const Section&);
};

/// By the names of SWIFT's --with-ext-potential. The first with a section is the one that the section
/// implies.
constexpr auto types = std::to_array<Type>({
    {"point-mass-softened", "PointMassPotential",
     [](const Section& keys) { return point_mass(keys, keys.real("softening", non_negative)); }},
    {"point-mass", "PointMassPotential", [](const Section& keys) { return point_mass(keys, 0); }},
    {"isothermal", "IsothermalPotential", isothermal},
    {"hernquist", "HernquistPotential",
     [](const Section& keys) { return hernquist(keys, Hernquist::enclosing); }},
    {"hernquist-sdmh05", "HernquistPotential",
     [](const Section& keys) { return hernquist(keys, Hernquist::totalling); }},
    {"nfw", "NFWPotential", nfw},
    {"nfw-mn", "NFW_MNPotential", nfw_with_disc},
    {"MWPotential2014", "MWPotential2014Potential", milky_way},
    {"disc-patch", "DiscPatchPotential", disc_patch},
    {"constant", "ConstantPotential", constant},
    {"sine-wave", "SineWavePotential", sine_wave},
});

constexpr std::string_view type_key = "Potential:type";

std::string_view implied_type(const Parameters& parameters) {
  std::vector<std::string_view> sections, present;
  for (const Type& type : types) {
    if (!sections.empty() && sections.back() == type.section) continue;
    sections.push_back(type.section);
    if (parameters.has_section(type.section)) present.push_back(type.name);
  }
  if (present.empty()) {
    parameters.refuse(
        type_key, fmt::format("--external-gravity needs one of the sections {}.", fmt::join(sections, ", ")));
  }
  if (present.size() > 1) {
    parameters.refuse(type_key, fmt::format("It must choose between the potentials that have a section: {}.",
                                            fmt::join(present, ", ")));
  }
  return present.front();
}

const Type& choose_type(Parameters& parameters) {
  const std::string name = parameters.has(type_key) ? parameters.text(type_key)
                                                    : parameters.text(type_key, implied_type(parameters));
  std::vector<std::string_view> names;
  for (const Type& type : types) {
    if (lower(type.name) == lower(name)) return type;
    names.push_back(type.name);
  }
  parameters.refuse(type_key, fmt::format("Starling has only: {}.", fmt::join(names, ", ")));
}

}  // namespace

Shared read_potential(Parameters& parameters, const Units& units, double newton,
                      const SimulationBox& simulation_box) {
  const Type& type = choose_type(parameters);
  for (const Type& other : types) {
    if (other.section != type.section) parameters.ignore(other.section);
  }
  return type.read({parameters, type.section, units, newton, simulation_box});
}

}  // namespace starling::app
