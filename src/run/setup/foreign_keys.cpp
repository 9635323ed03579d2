#include "run/setup/foreign_keys.hpp"

#include <fmt/format.h>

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

}  // namespace

void refuse_missing_features(Parameters& parameters, const Options& options, Faults& faults) {
  refuse_if_on(parameters, {"Snapshots:invoke_stf", "structure finding"}, faults);
  if (!options.hydro) return;
  refuse_if_on(parameters, {"SPH:particle_splitting", "particle splitting"}, faults);
  if (parameters.has("SPH:equation_of_state")) {
    parameters.choice("SPH:equation_of_state", {"ideal-gas"});
    parameters.ignore("EoS");
  } else if (parameters.has_section("EoS")) {
    faults.add(
        fmt::format("{}: the section EoS sets an equation of state, but Starling has only the ideal gas. "
                    "To run with that, remove the section or pass -P SPH:equation_of_state:ideal-gas.",
                    options.parameter_file));
  }
}

}  // namespace starling::app
