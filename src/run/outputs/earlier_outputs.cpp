#include "run/outputs/earlier_outputs.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <regex>
#include <system_error>

#include "analysis/power/files.hpp"
#include "base/error.hpp"
#include "base/sort_unique.hpp"
#include "io/files/hdf5.hpp"
#include "io/files/set_aside.hpp"
#include "io/initial/header.hpp"
#include "io/initial/paths.hpp"
#include "io/logs.hpp"

namespace starling::app {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

constexpr std::string_view dry_run_mark = "# From a dry run.";

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

/// The files that a run reads, under whatever names.
class Inputs {
 public:
  Inputs(const Setup& setup, const Options& options) : files_{options.parameter_file, setup.initial.file} {
    for (const io::InitialFiles::File& piece : setup.initial_files.files) files_.push_back(piece.path);
    for (const auto& [key, value] : setup.run.used) {
      if (key.ends_with(":output_list") || key.ends_with(":select_output")) files_.emplace_back(value);
    }
  }

  [[nodiscard]] bool has(const fs::path& path) const {
    std::error_code ignored;
    return std::ranges::any_of(files_,
                               [&](const fs::path& file) { return fs::equivalent(file, path, ignored); });
  }

 private:
  Paths files_;
};

/// One snapshot or catalogue: its file, the folder of its pieces, or both.
struct Output {
  std::string label;
  Paths paths;
};

fs::path first_piece(const fs::path& folder) { return folder / (folder.filename().string() + ".0.hdf5"); }

/// Users give their initial conditions names like sedov_64.hdf5 too.
bool is_written_by_a_run(const Output& output) {
  try {
    return fs::is_directory(output.paths.front()) ||
           io::hdf5::Node::read_file(output.paths.front()).has("Parameters");
  } catch (const InputError&) {
    return false;
  }
}

bool is_input(const Output& output, const Inputs& inputs) {
  return std::ranges::any_of(output.paths, [&](const fs::path& path) {
    return inputs.has(path) || inputs.has(first_piece(path)) ||
           inputs.has(path / (path.filename().string() + ".hdf5"));
  });
}

/// The catalogues of the last run in this folder belong with its snapshots, whether or not this one has any.
std::optional<fs::path> earlier_catalogues() {
  const fs::path list = "used_parameters.yml";
  Faults ignored;
  std::string text;
  ignored.check([&] { text = fs::is_regular_file(list) ? read_text(list, "list of parameters") : ""; });
  const Parameters earlier(text, list, &ignored);
  const Setting* name = earlier.given("FOF:basename");
  if (name == nullptr) return std::nullopt;
  return fs::path(fmt::format("{}_*.hdf5", unquote(name->value))).lexically_normal();
}

Paths snapshot_series(const Setup& setup) {
  Paths series;
  for (const auto& [name, selection] : setup.snapshots.selections) series.push_back(selection.path("*"));
  return series;
}

/// Those that some run has written, or that this one would replace.
std::vector<Output> outputs_of(Paths all_series, const io::OutputTimes& times) {
  sort_unique(all_series);
  static const std::regex ending(R"((\d{1,18})(\.hdf5)?)");
  std::vector<Output> found;
  for (const fs::path& series : all_series) {
    std::string start = series.stem();
    start.pop_back();
    std::map<std::string, Paths> by_label;
    std::error_code absent;
    for (const fs::path& path : fs::directory_iterator(series.parent_path() / ".", absent)) {
      const std::string name = path.filename();
      std::smatch parts;
      if (!name.starts_with(start) ||
          !std::regex_match(name.begin() + std::ssize(start), name.end(), parts, ending))
        continue;
      if (parts[2].matched ? !fs::is_directory(path) : is_there(first_piece(path)))
        by_label[parts[1]].push_back(path.lexically_normal());
    }
    for (auto& [label, paths] : by_label) {
      Output output{label, std::move(paths)};
      if (times.will_write(label) || is_written_by_a_run(output)) found.push_back(std::move(output));
    }
  }
  return found;
}

std::vector<Output> outputs_in_place(const Setup& setup, const io::OutputTimes& times) {
  Paths all_series = series_of(setup);
  if (const auto catalogues = setup.resumed ? std::nullopt : earlier_catalogues())
    all_series.push_back(*catalogues);
  return outputs_of(all_series, times);
}

bool starts_before_its_input(const Setup& setup) {
  const auto header = io::InitialHeader::read(io::open_initial_file(setup.initial.file), setup.run.units);
  const std::optional<double> date = setup.run.cosmology ? header.scale_factor() : header.time;
  return header.is_swifts && date && *date - setup.run.time.begin > 1e-6 * std::abs(*date);
}

/// Both get the number of a step if the run is resumed, or if it reads one of them.
std::array<fs::path, 2> parameter_lists(const Setup& setup, const Inputs& inputs) {
  std::array<fs::path, 2> lists{"used_parameters.yml", "unused_parameters.yml"};
  const auto reads_one = [&] { return inputs.has(lists[0]) || inputs.has(lists[1]); };
  for (bool marks = setup.resumed || reads_one(); marks; marks = reads_one()) {
    for (fs::path& list : lists) list += fmt::format(".{}", setup.resumed ? setup.resumed->run.step : 0);
  }
  return lists;
}

bool is_of_a_dry_run(const fs::path& list) {
  std::string first;
  std::getline(std::ifstream(list), first);
  return first == dry_run_mark;
}

/// The parameter lists, traces and recordings in the working directory that are in this run's way.
void add_side_files(const Setup& setup, const Options& options, const Inputs& inputs, Paths& moved) {
  static const std::regex list(R"((un)?used_parameters\.yml(\.\d+)*)"), trace(R"(trace_\d+\.json)"),
      recording(R"(workload_\d+\.bin)");
  const std::array lists = parameter_lists(setup, inputs);
  const bool is_new = !setup.resumed;
  for (const fs::path& path : fs::directory_iterator(".")) {
    const std::string name = path.filename();
    const bool is_list =
        is_new ? std::regex_match(name, list) : std::ranges::count(lists, path.filename()) > 0;
    if ((is_list && !is_of_a_dry_run(path)) ||
        ((is_new || options.scheduler.trace) && std::regex_match(name, trace)) ||
        ((is_new || options.records) && std::regex_match(name, recording)))
      moved.emplace_back(name);
  }
}

}  // namespace

std::vector<fs::path> series_of(const Setup& setup) {
  Paths series = snapshot_series(setup);
  if (setup.groups) series.push_back(setup.groups->path("*").lexically_normal());
  sort_unique(series);
  return series;
}

std::size_t count_snapshots(const Setup& setup) {
  return outputs_of(snapshot_series(setup), setup.snapshot_times).size();
}

std::int64_t first_snapshot_number(const Setup& setup, const Options& options) {
  const Inputs inputs(setup, options);
  const auto refuse = [](const fs::path& path, std::string_view key) {
    return InputError(
        "{} is an input of this run, and one of its outputs too. Rename the file, or change {}.",
        path.string(), key);
  };
  if (inputs.has(setup.statistics_file)) throw refuse(setup.statistics_file, "Statistics:energy_file_name");
  if (inputs.has(setup.timesteps_file)) throw refuse(setup.timesteps_file, "Statistics:timestep_file_name");
  if (inputs.has(setup.restarts.file)) throw refuse(setup.restarts.file, "Restarts:basename");

  std::int64_t number = 0;
  if (setup.resumed) return number;
  const io::OutputTimes& times = setup.snapshot_times;
  for (const Output& output : outputs_in_place(setup, times)) {
    if (!is_input(output, inputs)) continue;
    if (times.has_labels() && times.will_write(output.label))
      throw refuse(output.paths.front(), "Snapshots:basename");
    if (starts_before_its_input(setup)) {
      throw InputError(
          "{} is a snapshot of the series that this run writes, but the run starts before its time. "
          "Give another Snapshots:basename.",
          output.paths.front().string());
    }
    number = std::max<std::int64_t>(number, std::stoll(output.label) + 1);
  }
  return number;
}

std::string set_earlier_outputs_aside(const Setup& setup, const Options& options,
                                      const io::OutputTimes& snapshots, std::int64_t next_spectrum) {
  const Inputs inputs(setup, options);
  Paths moved = power::files_from(setup.resumed ? next_spectrum : 0), copied, own_input;
  for (const Output& output : outputs_in_place(setup, snapshots)) {
    const bool is_later = snapshots.has_labels() ? snapshots.will_write(output.label)
                                                 : std::stoll(output.label) >= snapshots.number();
    if (setup.resumed && !is_later) continue;
    std::ranges::copy(output.paths,
                      std::back_inserter(!setup.resumed && is_input(output, inputs) ? own_input : moved));
  }
  for (const fs::path log : setup.logs()) {
    if (!fs::is_regular_file(log)) continue;
    if (!setup.resumed) moved.push_back(log);
    if (setup.resumed && io::size_up_to(log, setup.resumed->run.step) < fs::file_size(log))
      copied.push_back(log);
  }
  for (const fs::path& checkpoint : {setup.restarts.file, io::previous_checkpoint(setup.restarts.file)}) {
    if (setup.resumed || !is_there(checkpoint)) continue;
    moved.push_back(checkpoint);
    if (const auto pieces = io::folder_of_pieces(checkpoint); pieces && is_there(*pieces))
      moved.push_back(*pieces);
  }
  Paths side_files;
  add_side_files(setup, options, inputs, side_files);
  for (const fs::path& file : side_files) (inputs.has(file) ? own_input : moved).push_back(file);

  // The earlier run stays whole, though this one needs some of it where it is.
  if (!moved.empty()) std::ranges::copy(own_input, std::back_inserter(copied));
  return io::set_aside(moved, copied);
}

void write_parameter_lists(const Setup& setup, const Options& options) {
  const std::array lists = parameter_lists(setup, Inputs(setup, options));
  const auto is_of_a_run = [](const fs::path& list) { return is_there(list) && !is_of_a_dry_run(list); };
  if (options.dry_run && std::ranges::any_of(lists, is_of_a_run)) return;
  const std::string mark = options.dry_run ? fmt::format("{}\n", dry_run_mark) : "";
  io::TextFile(lists[0]).append(mark + to_text(setup.run.used));
  io::TextFile(lists[1]).append(mark + to_text(setup.run.unused));
}

}  // namespace starling::app
