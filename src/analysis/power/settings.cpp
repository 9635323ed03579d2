#include "analysis/power/settings.hpp"

#include <fmt/format.h>

#include <cmath>

namespace starling::power {
namespace {

KeySection describe_power() {
  return KeySection{.note =
                        "With `--power`: see [power spectra](power-spectra.md). `Snapshots:invoke_ps` makes "
                        "the times optional.",
                    .restart = Restart::may_change};
}
const Section power_section("PowerSpectrum", describe_power);
const Key spectra_key("PowerSpectrum:requested_spectra", required,
                      "Pairs of fields, such as `[\"matter-matter\", \"cdm-gas\"]`");
const Key foldings_key("PowerSpectrum:num_folds", required, "Measurements to combine; 1 is the box as it is",
                       {1, 30});
const Key fold_factor_key("PowerSpectrum:fold_factor", "4",
                          "Each folding divides the side of the box by this");
const Key side_key("PowerSpectrum:grid_side_length", "256", "The grid's points along each axis", {8, 8192});
const Key window_order_key("PowerSpectrum:window_order", "3",
                           "1 is the nearest point, 2 cloud-in-cell, 3 the triangular cloud", {1, 3});
const Key shift_centres_key("PowerSpectrum:shift_centre_small_k_bins", "1",
                            "The combined file gives the mean k of a shell's modes, not the shell's middle");

/// Folding by more than this would leave too few bits of a position.
constexpr double greatest_folding = 1e9;

Component read_component(std::string_view name, const Parameters& parameters) {
  const std::string lowered = lower(name);
  for (const Component& component : components) {
    if (lowered == lower(component.name)) return component;
  }
  if (lowered == "pressure") {
    parameters.refuse(spectra_key, "Starling has no electron pressure, which needs a cooling model.");
  }
  if (lowered.starts_with("neutrino")) parameters.refuse(spectra_key, "Starling has no neutrinos.");
  parameters.refuse(spectra_key,
                    fmt::format("'{}' is not among matter, cdm, gas and starBH.", excerpt(name)));
}

std::vector<Request> read_requests(Parameters& parameters) {
  const std::string text = parameters.text(spectra_key);
  std::string_view list = text;
  if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);

  std::vector<Request> requests;
  for (const std::string_view item : split(list, ',')) {
    if (item.empty()) continue;
    const std::vector<std::string_view> names = split(unquote(item), '-');
    if (names.size() != 2) {
      parameters.refuse(spectra_key, R"(Each spectrum is two names, as in ["matter-matter", "cdm-gas"].)");
    }
    requests.push_back({read_component(names[0], parameters), read_component(names[1], parameters)});
  }
  if (requests.empty()) parameters.refuse(spectra_key, "It must name at least one spectrum.");
  return requests;
}

}  // namespace

std::string Request::name() const {
  return first == second ? std::string(first.name) : fmt::format("{}-{}", first.name, second.name);
}

Settings Settings::read(Parameters& parameters) {
  Settings s;
  s.side = parameters.integer(side_key);
  s.foldings = parameters.integer(foldings_key);
  s.fold_factor = parameters.integer(fold_factor_key, Limits::at_least(s.foldings > 1 ? 2 : 1));
  if (std::pow(s.fold_factor, s.foldings - 1) > greatest_folding) {
    parameters.refuse(foldings_key, "That folds the box to less than 10^-9 of its side.");
  }
  s.window_order = parameters.integer(window_order_key);
  s.shift_centres = parameters.flag(shift_centres_key);
  s.requests = read_requests(parameters);
  return s;
}

}  // namespace starling::power
