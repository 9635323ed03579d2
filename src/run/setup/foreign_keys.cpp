#include "run/setup/foreign_keys.hpp"

#include <fmt/format.h>

#include <array>
#include <string_view>
#include <utility>

namespace starling::app {
namespace {

using Switch = std::pair<std::string_view, std::string_view>;  ///< A key, and what it asks for when it is 1.

void refuse_if_on(Parameters& parameters, const Switch& setting, Faults& faults) {
  const auto [key, feature] = setting;
  faults.check([&] {
    if (!parameters.has(key) || !parameters.flag(key)) return;
    parameters.refuse(key, fmt::format("That asks for {}, which Starling does not have.", feature));
  });
}

/// Physics that SWIFT switches on when it is compiled, so that only its section shows that a run needs it.
struct Module {
  std::string_view section, feature;
  bool acts_on_gas_alone = true;
};

constexpr auto modules = std::to_array<Module>({
    {"MHD", "magnetic fields"},
    {"BoundaryParticles", "boundary particles or a jet", false},
    {"RobertsFlowForcing", "a forced flow"},
    {"RobertsFlowAccelerationForcing", "a forced flow"},
    {"ABC_Flow_Forcing", "a forced flow"},
    {"BalsaraKimForcing", "driving by supernovae"},
});

void refuse_modules(Parameters& parameters, const Options& options, const std::set<std::string>& waived,
                    Faults& faults) {
  const auto refuse = [&](std::string_view what, std::string_view feature, std::string_view name) {
    if (waived.contains(lower(name))) return;
    faults.add(
        fmt::format("{}: {} asks for {}, which Starling does not have. To run all the same, add {} to "
                    "Physics:run_without.",
                    options.parameter_file, what, feature, name));
  };
  for (const auto& [section, feature, acts_on_gas_alone] : modules) {
    if (parameters.has_section(section) && (options.hydro || !acts_on_gas_alone))
      refuse(fmt::format("the section {}", section), feature, section);
  }
  for (const char* key : {"Gravity:max_adaptive_softening", "Gravity:min_adaptive_softening"}) {
    if (parameters.has(key) && options.hydro && options.self_gravity)
      refuse(key, "softenings that follow the smoothing lengths", "AdaptiveSoftening");
  }
}

/// Plain examples carry these sections, which SWIFT's default build passes over too.
void check_floors(Parameters& parameters, Faults& faults, Warnings& warnings) {
  const auto check = [&](std::string_view key, std::string_view feature,
                         std::initializer_list<const char*> sections) {
    if (parameters.has(key)) {
      faults.check([&] {
        if (const std::string value = parameters.text(key); lower(value) != "none" && value != "0")
          parameters.refuse(key, fmt::format("That asks for {}, which Starling does not have.", feature));
      });
      return;
    }
    for (const char* section : sections) {
      if (!parameters.has_section(section)) continue;
      warnings.push_back(
          fmt::format("The floor of the section {} does not act, as in SWIFT's default build. "
                      "If it is not needed, set {} to none.",
                      section, key));
    }
  };
  check("SPH:entropy_floor", "an entropy floor", {"EAGLEEntropyFloor", "QLAEntropyFloor"});
  check("SPH:pressure_floor", "a pressure floor", {"GEARPressureFloor"});
}

}  // namespace

void withdraw_unset_keys(Parameters& parameters) {
  for (const char* key : {"Cosmology:Omega_m", "PowerSpectrum:delta_time"}) {
    const Setting* given = parameters.given(key);
    if (given != nullptr && to_number(given->value) == -1) parameters.withdraw(key);
  }
}

std::set<std::string> refuse_missing_features(Parameters& parameters, const Options& options,
                                              bool resumes, Faults& faults, Warnings& warnings) {
  std::set<std::string> waived;
  if (parameters.has("Physics:run_without")) {
    const std::string names = parameters.text("Physics:run_without");
    for (const std::string_view name : items_of(names)) waived.insert(lower(name));
  }
  refuse_if_on(parameters, {"Snapshots:invoke_stf", "structure finding"}, faults);
  if (!resumes) refuse_modules(parameters, options, waived, faults);
  if (!options.hydro) return waived;

  refuse_if_on(parameters, {"SPH:particle_splitting", "particle splitting"}, faults);
  check_floors(parameters, faults, warnings);
  if (parameters.has("SPH:equation_of_state")) {
    parameters.choice("SPH:equation_of_state", {"ideal-gas"});
    waived.insert("eos");
  }
  if (waived.contains("eos")) {
    parameters.ignore("EoS");
    waived.insert("materialids");
  } else if (parameters.has_section("EoS")) {
    faults.add(
        fmt::format("{}: the section EoS sets an equation of state, but Starling has only the ideal gas. "
                    "To run with that, remove the section or pass -P SPH:equation_of_state:ideal-gas.",
                    options.parameter_file));
  }
  return waived;
}

}  // namespace starling::app
