#include "analysis/power/settings.hpp"

#include <fmt/format.h>

#include <cmath>

namespace starling::power {
namespace {

constexpr std::string_view spectra_key = "PowerSpectrum:requested_spectra";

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
  s.side = parameters.integer("PowerSpectrum:grid_side_length", {8, 8192});
  s.foldings = parameters.integer("PowerSpectrum:num_folds", {1, 30});
  s.fold_factor = parameters.integer("PowerSpectrum:fold_factor", Limits::at_least(s.foldings > 1 ? 2 : 1));
  if (std::pow(s.fold_factor, s.foldings - 1) > greatest_folding) {
    parameters.refuse("PowerSpectrum:num_folds", "That folds the box to less than 10^-9 of its side.");
  }
  s.window_order = parameters.integer("PowerSpectrum:window_order", {1, 3});
  s.shift_centres = parameters.flag("PowerSpectrum:shift_centre_small_k_bins");
  s.requests = read_requests(parameters);
  return s;
}

}  // namespace starling::power
