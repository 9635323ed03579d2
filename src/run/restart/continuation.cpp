#include "run/restart/continuation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "io/initial/header.hpp"
#include "io/initial/paths.hpp"
#include "params/keys.hpp"

namespace starling::app {
namespace {

using io::hdf5::Node;

const Key fresh_start_key(
    "InitialConditions:fresh_start", "0",
    "Take a [snapshot](files.md#from-a-snapshot) as plain initial conditions, to which every key applies");

constexpr const char* gamma_key = "SPH:adiabatic_index";
constexpr const char* box_key = "InitialConditions:box_size";
constexpr const char *temperature_key = "SPH:initial_temperature",
                     *gas_key = "InitialConditions:generate_gas_in_ics";

/// They change the particles as they are read, so a snapshot has their effect in it.
constexpr std::array preparing_keys{temperature_key,
                                    gas_key,
                                    box_key,
                                    "InitialConditions:replicate",
                                    "InitialConditions:shift",
                                    "InitialConditions:remap_ids"};

const char* begin_key(bool cosmological) {
  return cosmological ? "Cosmology:a_begin" : "TimeIntegration:time_begin";
}

/// SWIFT records some values to six digits.
bool is_same(std::string_view first, std::string_view second) {
  const auto one = numbers_in(first), other = numbers_in(second);
  const auto is_close = [](double x, double y) { return std::abs(x - y) <= 1e-6 * std::abs(x); };
  return one && other && std::ranges::equal(*one, *other, is_close);
}

/// A run that withdraws a key lists it as unused, so the key is known again at each later link of a chain of
/// runs.
bool is_left_over(const Setting& given, const Node& snapshot, const char* key) {
  return std::ranges::any_of(std::array{"Parameters", "UnusedParameters"}, [&](const char* group) {
    return is_same(given.value, io::text_in(snapshot, group, key).value_or(""));
  });
}

void withdraw_preparations(Parameters& parameters, const Node& snapshot, Warnings& warnings) {
  const bool has_gas = snapshot.has(io::group_of(io::gas_type));
  for (const char* key : preparing_keys) {
    const Setting* given = parameters.given(key);
    if (given == nullptr || is_same(given->value, default_of(key).value_or("0"))) continue;
    const bool needs_gas = std::string_view(key) == temperature_key || std::string_view(key) == gas_key;
    if ((needs_gas && !has_gas) || !is_left_over(*given, snapshot, key)) continue;
    warnings.push_back(
        fmt::format("{} has already acted on the particles of the snapshot {}, and is not applied "
                    "again. To apply it, set {} to 1.",
                    key, snapshot.name(), fresh_start_key.name()));
    parameters.withdraw(key);
  }
}

void choose_start(Parameters& parameters, bool cosmological, const Node& file,
                  const io::InitialHeader& header, bool is_fresh, Warnings& warnings) {
  const std::optional<double> date = cosmological ? header.scale_factor() : header.time;
  if (!date) return;
  const char* const key = begin_key(cosmological);
  const std::string_view kind = cosmological ? "scale factor" : "time";
  if (const Setting* given = parameters.given(key)) {
    const std::optional<std::vector<double>> value = numbers_in(given->value);
    if (!header.is_snapshot || !value || std::abs(value->front() - *date) <= 1e-12 * std::abs(*date)) return;

    // GIZMO does not record when its run began.
    const bool is_first_start =
        header.is_swifts
            ? is_left_over(*given, file, key)
            : is_same(given->value,
                      fmt::to_string(io::number_in(file, "Parameters", "TimeBegin").value_or(0)));
    if (is_fresh || given->origin == "-P" || !is_first_start) {
      if (is_first_start)
        parameters.set({fresh_start_key.name(), "1", "-P"});  // So the used parameters repeat this run.
      if (!is_same(given->value, fmt::to_string(*date)))
        warnings.push_back(fmt::format("{} is a snapshot at {} {:g}, but the run starts at {:g}, as {} says.",
                                       file.name(), kind, *date, value->front(), key));
      return;
    }
    warnings.push_back(
        fmt::format("The run starts at {} {:g}, that of the snapshot {}. {} is {}, which is when an "
                    "earlier run began. To start then, set {} to 1.",
                    kind, *date, file.name(), key, given->value, fresh_start_key.name()));
    parameters.withdraw(key);
  }
  parameters.set({key, fmt::to_string(*date), file.name()});

  const char* const end_key = cosmological ? "Cosmology:a_end" : "TimeIntegration:time_end";
  const Setting* end = parameters.given(end_key);
  const auto last = end != nullptr ? numbers_in(end->value) : std::nullopt;
  if (!last || last->front() - *date > 1e-12 * std::abs(*date)) return;
  parameters.refuse(
      end_key, fmt::format("The run starts from {}, which is already at {} {:g}. Give a later end or, to "
                           "start at {} instead, give that and set {} to 1.",
                           file.name(), kind, *date, key, fresh_start_key.name()));
}

}  // namespace

void continue_from_file(Parameters& parameters, const io::hdf5::Node* memory, bool cosmological,
                        const Units& units, Warnings& warnings) {
  const bool is_fresh = parameters.flag(fresh_start_key);
  const Setting* name = parameters.given("InitialConditions:file_name");
  if (name == nullptr) return;
  Node file;
  io::InitialHeader header;
  try {
    file = memory != nullptr ? memory->reopen()
                             : io::open_initial_file(io::find_initial_file(unquote(name->value)));
    header = io::InitialHeader::read(file, units);
  } catch (const InputError&) {
    return;
  }

  // The box of such a snapshot is only a stand-in.
  if (parameters.given(box_key) == nullptr &&
      is_same(io::text_in(file, "Parameters", box_key).value_or(""), "0"))
    parameters.set({box_key, "0", file.name()});
  if (header.time && !parameters.flag("InitialConditions:ignore_labels")) *header.time *= header.time_factor;
  const std::optional<double> gamma = io::number_in(file, "HydroScheme", "Adiabatic index");
  if (header.is_swifts && gamma > 1 && parameters.given(gamma_key) == nullptr)
    parameters.set({gamma_key, fmt::to_string(static_cast<float>(*gamma)), file.name()});
  if (header.is_swifts && !is_fresh) withdraw_preparations(parameters, file, warnings);
  choose_start(parameters, cosmological, file, header, is_fresh, warnings);
  parameters.flag(fresh_start_key);
}

void continue_from_checkpoint(Parameters& parameters, bool cosmological, const SavedRun& saved) {
  const auto withdraw_again = [&](const char* key) {
    const Setting* given = parameters.given(key);
    if (given != nullptr && saved.unused.contains(key) && is_same(given->value, saved.unused.at(key)))
      parameters.withdraw(key);
  };
  std::ranges::for_each(preparing_keys, withdraw_again);
  withdraw_again(begin_key(cosmological));

  constexpr const char* file_key = "InitialConditions:file_name";
  if (saved.used.at(file_key) == io::InitialSettings::in_memory)
    parameters.set({file_key, io::InitialSettings::in_memory, "The checkpoint"});

  // These keys have settled how the initial conditions were read, and need not be given again.
  parameters.withdraw(fresh_start_key);
  for (const char* key :
       {begin_key(cosmological), fresh_start_key.name().c_str(), box_key, gamma_key,
        "InitialConditions:dimension", "InitialConditions:type_map", "InitialConditions:override_cosmology",
        "InitialConditions:ignore_labels", "InitialConditions:accept_partial", "Physics:run_without"}) {
    if (parameters.given(key) == nullptr && saved.used.contains(key))
      parameters.set({key, saved.used.at(key), "The checkpoint"});
  }
  parameters.flag(fresh_start_key);
}

}  // namespace starling::app
