#include "run/restart/saved_run.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/error.hpp"

namespace starling::app {
namespace {

constexpr std::string_view separator = " = ";

std::string to_lines(const ParameterList& list) {
  std::string text;
  for (const auto& [key, value] : list) text += fmt::format("{}{}{}\n", key, separator, value);
  return text;
}

ParameterList from_lines(std::string_view text) {
  ParameterList list;
  for (const std::string_view line : lines_of(text)) {
    const std::size_t end = line.find(separator);
    list.emplace(line.substr(0, end), line.substr(end + separator.size()));
  }
  return list;
}

/// The fields whose type in the file is not the one in memory.
struct Converted {
  std::uint8_t collapsed = 0, awaits_restart = 1;
  std::string used, unused;
  std::vector<std::uint64_t> counts;
  std::vector<double> conserved{};  ///< Empty, or the members in their order.
};

void list_fields(auto& run, auto& converted, auto& file, std::uint64_t version) {
  file("Run/Step", run.step);
  file("Run/Collapsed", converted.collapsed);
  file("Run/Flags", run.flags);
  file("Run/UsedParameters", converted.used);
  file("Run/UnusedParameters", converted.unused);
  file("Run/NextSnapshot", run.progress.snapshots);
  file("Run/NextSpectrum", run.progress.spectra);
  file("Origin/BoxSize", run.origin.box);
  file("Origin/Dimension", run.origin.dimension);
  file("Origin/Counts", converted.counts);
  file("Origin/Metadata", run.origin.metadata);
  if (version == 2) return;
  file("Run/AwaitsRestart", converted.awaits_restart);
  file("Time/Begin", run.timeline.begin);
  file("Time/End", run.timeline.end);
  file("Origin/Conserved", converted.conserved);
}

constexpr std::array begin_keys{"TimeIntegration:time_begin", "Cosmology:a_begin"};
constexpr std::array end_keys{"TimeIntegration:time_end", "Cosmology:a_end"};

/// A run has one of the two keys.
double date_in(const ParameterList& used, const std::array<const char*, 2>& keys) {
  return to_number(used.at(keys[used.contains(keys[0]) ? 0 : 1])).value();
}

/// Version 2 has some lengths as they were in single precision.
bool is_unchanged(std::string_view before, std::string_view now) {
  const std::optional<double> number = to_number(now);
  return before == now || (number && before == fmt::to_string(static_cast<float>(*number)));
}

std::string_view value_in(const ParameterList& list, const std::string& key) {
  const auto found = list.find(key);
  return found == list.end() ? "not set" : std::string_view(found->second);
}

}  // namespace

void SavedRun::write(io::CheckpointWriter& file) const {
  Converted converted{collapsed,
                      awaits_restart,
                      to_lines(used),
                      to_lines(unused),
                      {origin.counts.begin(), origin.counts.end()}};
  if (at_start) {
    const auto& [kinetic, thermal, potential, momentum] = *at_start;
    converted.conserved = {kinetic, thermal, potential, momentum.x, momentum.y, momentum.z};
  }
  list_fields(*this, converted, file, io::checkpoint_version);
  if (source_terms > 0) file("Run/SourceTerms", source_terms);
  if (date) file("Run/Date", *date);
}

SavedRun SavedRun::read(io::CheckpointReader& file) {
  SavedRun run;
  Converted converted;
  list_fields(run, converted, file, file.version());
  if (file.rows_if_any("Run/SourceTerms") > 0) file("Run/SourceTerms", run.source_terms);
  if (file.rows_if_any("Run/Date") > 0) file("Run/Date", run.date.emplace());
  run.awaits_restart = converted.awaits_restart != 0;
  if (const auto& c = converted.conserved; !c.empty())
    run.at_start = {c.at(0), c.at(1), c.at(2), {c.at(3), c.at(4), c.at(5)}};
  run.collapsed = converted.collapsed != 0;
  run.used = from_lines(converted.used);
  run.unused = from_lines(converted.unused);
  for (const std::size_t type : io::simulated_types) run.origin.counts.at(type) = converted.counts.at(type);
  if (file.version() == 2) run.timeline = {date_in(run.used, begin_keys), date_in(run.used, end_keys)};
  return run;
}

void SavedRun::check_flags(const Options& options) const {
  if (physics_flags(options) == flags) return;
  throw InputError("The checkpoint is of a run with {}, and cannot go on with {}.", flags,
                   physics_flags(options));
}

std::vector<std::string> SavedRun::check_edits(Parameters& parameters, Faults& faults) const {
  std::vector<std::string> notes;
  ParameterList either = used;
  either.insert(parameters.used().begin(), parameters.used().end());
  for (const auto& [key, value] : either) {
    const std::string_view before = value_in(used, key), now = value_in(parameters.used(), key);
    // The default of a key that the checkpoint's release did not have is no edit.
    const bool is_end = restart_rule_of(key) == Restart::may_rise;
    if ((is_end ? before == now : is_unchanged(before, now)) || (!used.contains(key) && !parameters.has(key)))
      continue;
    if (restart_rule_of(key) == Restart::may_change || (is_end && to_number(now) >= timeline.end)) {
      notes.push_back(fmt::format("{} was {}, and is now {}.", key, before, now));
    } else if (is_end) {
      faults.add(fmt::format("{} was {}, and is now {}, but a restart can only put it later. Set it back.",
                             key, before, now));
    } else {
      faults.add(
          fmt::format("{} was {}, and is now {}, but cannot change on a restart. Set it back, or start a "
                      "new run from a snapshot.",
                      key, excerpt(before), excerpt(now)));
    }
  }
  for (const auto& [key, value] : parameters.unused()) {
    if (value_in(unused, key) != value && !used.contains(key)) {
      notes.push_back(fmt::format("{} is now {}, but has no effect in this run.", key, value));
    }
  }
  return notes;
}

std::string physics_flags(const Options& options) {
  const auto flag = [](bool on, std::string_view name) { return on ? name : ""; };
  return fmt::format("{}{}{}{}{}{}{}{}{}{}", flag(options.hydro, " --hydro"),
                     flag(options.self_gravity, " --self-gravity"),
                     flag(options.external_gravity, " --external-gravity"), flag(options.stars, " --stars"),
                     flag(options.cosmology, " --cosmology"), flag(options.galaxies.cooling, " --cooling"),
                     flag(options.galaxies.temperature && !options.galaxies.cooling, " --temperature"),
                     flag(options.galaxies.star_formation, " --star-formation"),
                     flag(options.galaxies.feedback, " --feedback"),
                     flag(options.galaxies.black_holes, " --black-holes"))
      .erase(0, 1);
}

}  // namespace starling::app
