// A least pressure that stands for the unresolved phases of dense gas: Schaye & Dalla Vecchia (2008).
#include <cmath>

#include "galaxies/parts.hpp"

namespace starling::galaxies {
namespace {

constexpr std::array<std::string_view, 2> branch_names{"Jeans_", "Cool_"};

KeySection describe_floor() {
  KeySection section{.note =
                         "The [entropy floor](galaxies.md#the-entropy-floor). Each key is there for `Jeans_` "
                         "and for `Cool_`."};
  for (const std::string_view branch : branch_names) {
    const auto add = [&](std::string_view name, const char* meaning, Limits range) {
      section.keys.push_back(
          {fmt::format("{}{}", branch, name), required, branch == "Jeans_" ? meaning : "Likewise", range});
    };
    add("density_threshold_H_p_cm3", "The density from which the branch acts", positive);
    add("over_density_threshold", "With `-c`: the least density over the mean of the baryons", non_negative);
    add("temperature_norm_K", "The temperature at the first threshold", non_negative);
    add("gamma_effective", "The slope of ln P over ln ρ", {0, 3});
  }
  return section;
}
const Section floor_section("EAGLEEntropyFloor", describe_floor);
const Key floor_key(
    "SPH:entropy_floor", optional,
    "`EAGLE` or `none`. By default the section `EAGLEEntropyFloor` acts in a run with cooling tables, "
    "star formation, feedback or black holes",
    {}, Restart::may_change);

}  // namespace

double floor_pressure(const HydroSettings& hydro, double density) {
  double energy = 0;
  for (const FloorBranch& branch : hydro.entropy_floor) {
    if (branch.energy > 0 && density >= branch.density)
      energy = std::max(energy, branch.energy * std::pow(density / branch.density, branch.slope));
  }
  return (hydro.gamma - 1) * density * energy;
}

void add_entropy_floor(const Context& context) {
  const std::string_view usual = context.parameters.has_section("EAGLEEntropyFloor") ? "eagle" : "none";
  if (context.parameters.choice(floor_key, {"none", "0", "eagle"}, usual) < 2) return;
  const SectionKeys keys = context.section("EAGLEEntropyFloor");
  const Scales& scales = context.scales;
  for (std::size_t k = 0; k < branch_names.size(); ++k) {
    const auto read = [&](std::string_view name) {
      return keys.real(fmt::format("{}{}", branch_names.at(k), name));
    };
    context.run.hydro->entropy_floor.at(k) = {
        .density = read("density_threshold_H_p_cm3") * scales.hydrogen_per_cm3,
        .comoving_density = read("over_density_threshold") * scales.mean_baryon_density,
        .energy = read("temperature_norm_K") * scales.neutral_energy_per_kelvin,
        .slope = static_cast<float>(read("gamma_effective") - 1)};
  }
  context.run.models["Entropy floor"] = "EAGLE";
}

}  // namespace starling::galaxies
