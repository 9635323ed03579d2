#include "cli/placement_report.hpp"

#include <fmt/format.h>

#include "cli/placement_options.hpp"

namespace starling::cli {

std::string pages_line(std::string_view what, const numa::Census& census) {
  std::string line = fmt::format("Pages of {}: {:.1f} MB, {}; ", what,
                                 static_cast<double>(census.total) / 1e6, name_of(census.policy));
  std::size_t located = 0;
  for (const auto& [node, bytes] : census.on_node) located += bytes;
  if (located == 0) return line + "the system does not say where";

  const auto percent = [&](std::size_t bytes) {
    return 100 * static_cast<double>(bytes) / static_cast<double>(located);
  };
  for (const auto& [node, bytes] : census.on_node)
    line += fmt::format("node {} {:.1f}%, ", node, percent(bytes));
  if (census.policy != numa::Policy::first_touch) {
    line += fmt::format("in place {:.1f}%, ", percent(census.in_place));
  }
  return line + fmt::format("huge {:.1f}%", percent(census.huge));
}

std::string steals_line(const tasks::Steals& steals) {
  return fmt::format("Steals: {} local, {} remote", steals.local, steals.remote);
}

std::string energy_line(const numa::Energy& energy) {
  if (energy.domains.empty()) return fmt::format("Electricity used: not measured ({})", energy.why_none);
  double total = 0;
  std::string parts;
  for (const auto& [name, joules] : energy.domains) {
    total += joules;
    parts += fmt::format("{}{} {:.3f} J", parts.empty() ? "" : ", ", name, joules);
  }
  return fmt::format("Electricity used: {:.3f} J ({})", total, parts);
}

}  // namespace starling::cli
