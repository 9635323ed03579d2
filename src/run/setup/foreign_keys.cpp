#include "run/setup/foreign_keys.hpp"

#include <fmt/format.h>

#include <array>
#include <string_view>
#include <utility>

namespace starling::app {
namespace {

KeySection describe_scheduler() { return KeySection{.unread = {"*"}}; }
const Section scheduler_section("Scheduler", describe_scheduler);
KeySection describe_decomposition() { return KeySection{.unread = {"*"}}; }
const Section decomposition_section("DomainDecomposition", describe_decomposition);
const Key run_without_key("Physics:run_without", optional,
                          "A list of [physics that the input asks for](files.md#physics-that-starling-lacks) "
                          "and the run is to do without, such as `[MHD]`",
                          {}, Restart::may_change);

const Key invoke_stf_key("Snapshots:invoke_stf", optional, "Must be 0");

const Key pressure_floor_key("SPH:pressure_floor", optional, "Must be `none`", {}, Restart::may_change);

using Switch = std::pair<std::string_view, std::string_view>;  ///< A key, and what it asks for when it is 1.

void refuse_if_on(Parameters& parameters, const Switch& setting, Faults& faults) {
  const auto [key, feature] = setting;
  faults.check([&] {
    if (!parameters.has(key) || !parameters.flag(key)) return;
    parameters.refuse(key, fmt::format("That asks for {}, which Starling does not have.", feature));
  });
}

/// Physics that SWIFT switches on when it is compiled, so that only its section shows that a run needs it.
struct MissingPhysics {
  std::string_view section, feature;
};

constexpr auto missing_physics = std::to_array<MissingPhysics>({
    {"MHD", "magnetic fields"},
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
  for (const auto& [section, feature] : missing_physics) {
    if (parameters.has_section(section) && options.hydro)
      refuse(fmt::format("the section {}", section), feature, section);
  }
  for (const char* key : {"Gravity:max_adaptive_softening", "Gravity:min_adaptive_softening"}) {
    if (parameters.has(key) && options.hydro && options.self_gravity)
      refuse(key, "softenings that follow the smoothing lengths", "AdaptiveSoftening");
  }
}

void refuse_pressure_floor(Parameters& parameters) {
  if (!parameters.has(pressure_floor_key)) return;
  if (const std::string value = parameters.text(pressure_floor_key); lower(value) != "none" && value != "0")
    parameters.refuse(pressure_floor_key, "That asks for a pressure floor, which Starling does not have.");
}

}  // namespace

void withdraw_unset_keys(Parameters& parameters) {
  for (const char* key : {"Cosmology:Omega_m", "PowerSpectrum:delta_time"}) {
    const Setting* given = parameters.given(key);
    if (given != nullptr && to_number(given->value) == -1) parameters.withdraw(key);
  }
}

// Plain examples carry these sections, which SWIFT's default build passes over too.
void warn_of_idle_floors(Parameters& parameters, bool has_entropy_floor, Warnings& warnings) {
  for (const auto& [section, key] : {std::pair{"EAGLEEntropyFloor", "SPH:entropy_floor"},
                                     {"QLAEntropyFloor", "SPH:entropy_floor"},
                                     {"GEARPressureFloor", "SPH:pressure_floor"}}) {
    if (has_entropy_floor || parameters.has(key) || !parameters.has_section(section)) continue;
    warnings.push_back(
        fmt::format("The floor of the section {} does not act, as in SWIFT's default build. If it is not "
                    "needed, set {} to none.",
                    section, key));
  }
}

std::set<std::string> refuse_missing_features(Parameters& parameters, const Options& options, bool resumes,
                                              Faults& faults) {
  std::set<std::string> waived;
  if (parameters.has(run_without_key)) {
    const std::string names = parameters.text(run_without_key);
    for (const std::string_view name : items_of(names)) waived.insert(lower(name));
  }
  refuse_if_on(parameters, {invoke_stf_key, "structure finding"}, faults);
  if (!resumes) refuse_modules(parameters, options, waived, faults);
  if (!options.hydro) return waived;

  faults.check([&] { refuse_pressure_floor(parameters); });
  constexpr const char* eos_key = "SPH:equation_of_state";
  if (waived.contains("eos") && !parameters.has(eos_key))
    parameters.set({eos_key, "ideal-gas", run_without_key.name()});
  if (parameters.has(eos_key) && lower(unquote(parameters.given(eos_key)->value)) != "planetary") {
    parameters.ignore("EoS");
    waived.insert("materialids");
  } else {
    faults.check([&] {
      parameters.refuse_undeclared_keys(
          "EoS",
          "If it sets an equation of state that Starling does not have, remove it, or pass -P "
          "SPH:equation_of_state:ideal-gas to run with an ideal gas.");
    });
  }
  return waived;
}

}  // namespace starling::app
