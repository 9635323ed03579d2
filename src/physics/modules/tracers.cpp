// Passive tracers: numbers that the gas carries from the initial conditions to the snapshots.
#include <algorithm>
#include <cctype>

#include "physics/modules/list.hpp"

namespace starling::modules {
namespace {

const Key names_key(
    "Tracers:names", required,
    "With `-s`: datasets of `PartType0` for the gas to [carry along](physics.md#tracers), such as `[Dye]`");

void add_tracers(Parameters& parameters, const Units& /*units*/, engine::StepPlan& plan) {
  const std::string names = parameters.text(names_key);
  for (const std::string_view item : items_of(names)) {
    const std::string_view name = unquote(item);
    const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    if (name.empty() || !std::ranges::all_of(name, is_plain))
      parameters.refuse(names_key, "Each name must consist of letters, digits and underscores.");
    plan.schema.add(
        {.name = std::string(name), .meaning = "A passive tracer", .physical = true, .input = Input::always});
  }
}

}  // namespace

extern constexpr Module tracers{.section = "Tracers", .add = add_tracers};

}  // namespace starling::modules
