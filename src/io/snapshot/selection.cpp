#include "io/snapshot/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "io/snapshot/fields.hpp"

namespace starling::io {
namespace {

KeySection describe_place() {
  return KeySection{
      .keys = {{"basename", required, "Files are named `BASENAME_NNNN.hdf5`"},
               {"subdir", ".", "The folder of the snapshots, which is made if it is missing"},
               {"subsample", optional,
                "Seven switches, by type: write only a share of the particles, chosen by their IDs alone"},
               {"subsample_fraction", optional, "The seven shares for `subsample`, otherwise 1"}}};
}
const Section place_section("Snapshots", describe_place);
const Key select_output_on_key("Snapshots:select_output_on", "0",
                               "Write only [a selection](parameters.md#selections) of the fields");
const Key select_output_key("Snapshots:select_output", required,
                            "With `select_output_on`: the file of selections");

constexpr std::size_t most_selections = 100;

std::string switch_name(std::size_t type, std::string_view field) {
  return fmt::format("{}_{}", field, type_names.at(type));
}

void read_fractions(Parameters& parameters, std::string_view section, ByType<double>& fractions) {
  const std::string switches = fmt::format("{}:subsample", section);
  const std::string shares = switches + "_fraction";
  parameters.ignore(section, {"subsample_fraction"});
  if (!parameters.has(switches)) return;
  const std::vector<double> sampled = parameters.reals(switches, std::vector<double>(fractions.size()));
  const std::vector<double> given = parameters.reals(shares, {fractions.begin(), fractions.end()});
  for (std::size_t type = 0; type < fractions.size(); ++type) {
    if (sampled[type] != 0 && sampled[type] != 1) parameters.refuse(switches, "Each entry must be 0 or 1.");
    fractions[type] = sampled[type] == 1 ? given[type] : 1;
    if (fractions[type] < 0 || fractions[type] > 1)
      parameters.refuse(shares, "Each entry must be from 0 to 1.");
  }
}

/// The keys that the section Snapshots and a selection have in common. `selection` has the defaults.
void read_place(Parameters& parameters, std::string_view section, Selection& selection) {
  std::optional<std::string_view> basename;
  if (section != "Snapshots") basename = selection.basename;
  selection.basename = parameters.text(fmt::format("{}:basename", section), basename);
  selection.folder = parameters.text(fmt::format("{}:subdir", section), selection.folder);
  read_fractions(parameters, section, selection.fractions);
}

/// A field that asks for one of SWIFT's lossy filters is written in full.
bool is_on(Parameters& file, const std::string& key, bool otherwise) {
  return file.choice(key,
                     {"off",         "on",        "DScale1",    "DScale2",     "DScale3",     "DScale4",
                      "DScale5",     "DScale6",   "DMantissa9", "DMantissa13", "DMantissa21", "FMantissa9",
                      "FMantissa13", "HalfFloat", "BFloat16",   "Nbit32",      "Nbit36",      "Nbit40",
                      "Nbit44",      "Nbit48",    "Nbit56"},
                     otherwise ? "on" : "off") > 0;
}

Selection read_section(Parameters& file, const std::string& name, const Schema& schema, Selection selection) {
  selection.name = name;
  read_place(file, name, selection);
  file.ignore(name, {"Standard_*"});
  for (const std::size_t type : simulated_types) {
    const bool standard = is_on(file, name + ':' + switch_name(type, "Standard"), true);
    for (const Field& field : possible_fields(type, schema)) {
      const std::string entry = switch_name(type, field.name);
      if (!is_on(file, fmt::format("{}:{}", name, entry), standard)) selection.omitted.insert(entry);
    }
  }
  return selection;
}

}  // namespace

bool Selection::has(std::size_t type, std::string_view field) const {
  return !omitted.contains(switch_name(type, field));
}

std::filesystem::path Selection::path(const std::string& label) const {
  return (std::filesystem::path(folder) / fmt::format("{}_{}.hdf5", basename, label)).lexically_normal();
}

std::map<std::string, Selection> read_selections(Parameters& parameters, const Schema& schema,
                                                 const OutputTimes& times, Warnings& warnings) {
  Selection everything;
  read_place(parameters, "Snapshots", everything);

  const bool has_file = parameters.flag(select_output_on_key);
  const std::string file_name = has_file ? parameters.text(select_output_key) : "";
  Parameters file = parameters.sibling(has_file ? read_text(file_name, "select-output file") : "", file_name);

  std::set<std::string> names{times.selection()};
  for (const ListedOutput& row : times.rows()) names.insert(row.selection);
  if (names.size() > most_selections) {
    parameters.refuse("Snapshots:output_list", fmt::format("It names {} selections, and the limit is {}.",
                                                           names.size(), most_selections));
  }
  std::map<std::string, Selection> selections;
  for (const std::string& name : names) {
    if (lower(name) != lower(default_selection) && !file.has_section(name)) {
      parameters.refuse(has_file ? select_output_key : select_output_on_key,
                        fmt::format("The output list asks for the selection `{}`, which needs a section of "
                                    "that name in a select-output file.",
                                    excerpt(name)));
    }
    selections[name] = read_section(file, name, schema, everything);
  }

  for (const auto& [key, value] : file.unused()) {
    const std::string section = key.substr(0, key.find(':'));
    if (std::ranges::count(names, lower(section), lower) == 0) file.ignore(section);
  }
  std::ranges::move(file.unknown_keys(), std::back_inserter(warnings));
  return selections;
}

std::string selection_template() {
  std::string text = fmt::format("{}:\n", default_selection);
  for (const std::size_t type : simulated_types) {
    text += fmt::format("  {}: on  # The fields of {} that are not listed\n", switch_name(type, "Standard"),
                        group_of(type));
    for (const Field& field : possible_fields(type, {})) {
      text += fmt::format("  {}: on  # {}\n", switch_name(type, field.name), field.meaning);
    }
    text += '\n';
  }
  return text;
}

}  // namespace starling::io
