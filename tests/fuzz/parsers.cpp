// libFuzzer's entry to the parser that the variable PARSER names. A finding is a crash, a hang, an exception
// other than an InputError, or a broken promise below.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <set>
#include <stdexcept>

#include "base/error.hpp"
#include "io/output_times.hpp"
#include "io/snapshot/selection.hpp"

namespace starling::io {
namespace {

void promise(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

/// A file with this text, in memory.
std::string file_with(std::string_view text) {
  static const int file = memfd_create("input", 0);
  promise(ftruncate(file, 0) == 0 && pwrite(file, text.data(), text.size(), 0) == std::ssize(text), "a file");
  return fmt::format("/proc/self/fd/{}", file);
}

void try_parameters(std::string_view text) {
  Faults faults;
  Parameters parameters(text, "params.yml", &faults);
  faults.check([&] { parameters.set(parse_override(text)); });
  const ParameterList given = parameters.unused();

  Faults again;
  const ParameterList reread = Parameters(to_text(given), "unused_parameters.yml", &again).unused();
  if (faults.empty()) promise(again.empty() && reread == given, "a written list reads back as it was");

  parameters.real("SPH:CFL_condition");
  static_cast<void>(parameters.unknown_keys());
  for (const auto& [key, value] : given) {
    const double x = parameters.real(key, positive, 1);
    promise(x > 0 && std::isfinite(x), "a number is in its range");
    const int n = parameters.integer(key, {1, 9});
    promise(n >= 1 && n <= 9, "an integer is in its range");
    promise(parameters.reals(key, {0, 0, 0}).size() == 3, "a list has its length");
    promise(parameters.choice(key, {"sphenix", "cubic-spline"}) < 2, "a choice is among its names");
    parameters.single(key);
    parameters.flag(key);
  }
  faults.raise();
}

void try_output_list(std::string_view text) {
  RunInfo run;
  run.units = cgs;
  run.time = {.begin = 0.5, .end = 1};
  if (text.size() % 2 == 0) run.cosmology = CosmologySettings{.hubble = 1, .cdm = 0.3, .lambda = 0.7};
  Warnings warnings;
  std::set<std::string> labels;
  double last = std::nextafter(run.time.begin, 0);
  for (OutputTimes times = OutputTimes::listed(run, text, "list.txt", warnings); !times.done();
       times.advance()) {
    promise(times.date() > last && times.date() <= run.time.end, "dates rise, within the run");
    promise(labels.insert(times.label()).second, "no two outputs share a file");
    last = times.date();
  }
}

void try_selection(std::string_view text) {
  RunInfo run;
  run.time = {.begin = 0, .end = 1};
  Warnings warnings;
  const auto times =
      OutputTimes::listed(run, "# Time, Select Output\n0.5, Default\n1, Small", "list", warnings);
  Faults faults;
  Parameters parameters(
      "Snapshots:\n basename: snap\n select_output_on: 1\n select_output: " + file_with(text), "params.yml",
      &faults);
  const std::map<std::string, Selection> selections = read_selections(parameters, {}, times, warnings);
  faults.raise();
  promise(selections.size() == 2, "each selection that is asked for is there");
  for (const auto& [name, selection] : selections) {
    promise(selection.path("0000").string().ends_with("_0000.hdf5"), "a snapshot has its number");
    for (const double share : selection.fractions)
      promise(share >= 0 && share <= 1, "a share is from 0 to 1");
  }
}

}  // namespace
}  // namespace starling::io

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace starling::io;
  static const auto parser = std::map<std::string_view, void (*)(std::string_view)>{
      {"parameters", try_parameters},
      {"output_list", try_output_list},
      {"selection",
       try_selection}}.at(std::getenv("PARSER"));
  try {
    parser({reinterpret_cast<const char*>(data), size});
  } catch (const starling::InputError& error) {
    promise(*error.what() != '\0', "a refusal says why");
  }
  return 0;
}
