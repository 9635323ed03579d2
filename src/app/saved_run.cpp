#include "app/saved_run.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/error.hpp"

namespace starling::app {
namespace {

/// How the keys begin that may change on a restart. The saved state rests on all the others.
constexpr auto free_keys = std::to_array<std::string_view>({"Restarts:",
                                                            "Snapshots:",
                                                            "Statistics:",
                                                            "FOF:",
                                                            "PowerSpectrum:",
                                                            "MetaData:",
                                                            "TimeIntegration:dt_",
                                                            "TimeIntegration:max_dt_RMS_factor",
                                                            "SPH:CFL_condition",
                                                            "SPH:h_tolerance",
                                                            "SPH:h_max",
                                                            "SPH:max_volume_change",
                                                            "SPH:viscosity_alpha_",
                                                            "SPH:viscosity_length",
                                                            "SPH:diffusion_alpha_",
                                                            "SPH:diffusion_beta",
                                                            "Gravity:eta",
                                                            "Gravity:MAC",
                                                            "Gravity:theta_cr",
                                                            "Gravity:epsilon_fmm"});

bool is_free(std::string_view key) {
  return std::ranges::any_of(free_keys, [&](std::string_view start) { return key.starts_with(start); });
}

constexpr std::string_view separator = " = ";

std::string to_lines(const io::ParameterList& list) {
  std::string text;
  for (const auto& [key, value] : list) text += fmt::format("{}{}{}\n", key, separator, value);
  return text;
}

io::ParameterList from_lines(std::string_view text) {
  io::ParameterList list;
  for (const std::string_view line : io::lines_of(text)) {
    const std::size_t end = line.find(separator);
    list.emplace(line.substr(0, end), line.substr(end + separator.size()));
  }
  return list;
}

/// The fields whose type in the file is not the one in memory.
struct Converted {
  std::uint8_t collapsed = 0;
  std::string used, unused;
  std::vector<std::uint64_t> counts;
};

void list_fields(auto& run, auto& converted, auto& file) {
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
}

std::string_view value_in(const io::ParameterList& list, const std::string& key) {
  const auto found = list.find(key);
  return found == list.end() ? "not set" : std::string_view(found->second);
}

}  // namespace

void SavedRun::write(io::CheckpointWriter& file) const {
  const Converted converted{
      collapsed, to_lines(used), to_lines(unused), {origin.counts.begin(), origin.counts.end()}};
  list_fields(*this, converted, file);
}

SavedRun SavedRun::read(io::CheckpointReader& file) {
  SavedRun run;
  Converted converted;
  list_fields(run, converted, file);
  run.collapsed = converted.collapsed != 0;
  run.used = from_lines(converted.used);
  run.unused = from_lines(converted.unused);
  for (const std::size_t type : io::simulated_types) run.origin.counts.at(type) = converted.counts.at(type);
  return run;
}

void SavedRun::check_flags(const Options& options) const {
  if (physics_flags(options) == flags) return;
  throw InputError("The checkpoint is of a run with {}, and cannot go on with {}.", flags,
                   physics_flags(options));
}

std::vector<std::string> SavedRun::check_edits(io::Parameters& parameters, io::Faults& faults) const {
  std::vector<std::string> notes;
  io::ParameterList either = used;
  either.insert(parameters.used().begin(), parameters.used().end());
  for (const auto& [key, value] : either) {
    const std::string_view before = value_in(used, key), now = value_in(parameters.used(), key);
    // The default of a key that the checkpoint's release did not have is no edit.
    if (before == now || (!used.contains(key) && !parameters.has(key))) continue;
    if (is_free(key)) {
      notes.push_back(fmt::format("{} was {}, and is now {}.", key, before, now));
    } else {
      faults.add(
          fmt::format("{} was {}, and is now {}, but cannot change on a restart. Set it back, or start a "
                      "new run from a snapshot.",
                      key, io::excerpt(before), io::excerpt(now)));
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
  return fmt::format("{}{}{}{}{}", flag(options.hydro, " --hydro"),
                     flag(options.self_gravity, " --self-gravity"),
                     flag(options.external_gravity, " --external-gravity"), flag(options.stars, " --stars"),
                     flag(options.cosmology, " --cosmology"))
      .erase(0, 1);
}

}  // namespace starling::app
