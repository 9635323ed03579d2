#include "io/initial/files.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "io/initial/geometry.hpp"
#include "io/initial/omissions.hpp"
#include "io/initial/paths.hpp"

namespace starling::io {
namespace {

using hdf5::Node;
using Shape = std::vector<std::uint64_t>;

/// Entry `index` of an attribute that may be short or missing.
double entry(const Node& node, const std::string& name, std::size_t index, double otherwise) {
  if (!node.has_attribute(name)) return otherwise;
  const std::vector<double> values = node.numbers(name);
  return index < values.size() ? values[index] : otherwise;
}

Node require(const Node& parent, const std::string& name, std::string_view advice = "") {
  if (!parent.has(name)) throw InputError("{} has no {}.{}", parent.name(), name, advice);
  return parent.open(name);
}

std::uint64_t claimed_total(const Node& header, std::size_t type) {
  constexpr double word = 4294967296.0;
  const std::vector<double> lows = header.numbers("NumPart_Total");
  const double low = type < lows.size() ? lows[type] : 0;
  const double high = entry(header, "NumPart_Total_HighWord", type, 0);
  // Some writers put the whole count in a 64-bit low word, and set the high word as well.
  const double total = (high > 0 ? std::fmod(low, word) : low) + high * word;
  if (low < 0 || high < 0 || total >= 0x1p53 || total != std::floor(total)) {
    throw InputError(
        "{}: NumPart_Total of {} is {} with a high word of {}, which is not a number of particles.",
        header.name(), group_of(type), low, high);
  }
  return static_cast<std::uint64_t>(total);
}

void check_shape(const Node& dataset, std::uint64_t count, std::uint64_t columns) {
  if (holds(dataset.shape(), count, columns)) return;
  throw InputError("{} has the shape ({}), but should hold {} value(s) for each of {} particles.",
                   dataset.name(), fmt::join(dataset.shape(), ", "), columns, count);
}

std::uint64_t count_in(const Node& file, std::size_t type) {
  if (!file.has(group_of(type))) return 0;
  const Node group = file.open(group_of(type));
  if (!group.has("Coordinates") && !group.has("Velocities")) return 0;
  const Node positions = require(group, "Coordinates");
  const Shape shape = positions.shape();
  const std::uint64_t count = shape.empty() ? 0 : shape[0] / (shape.size() == 1 ? 3 : 1);
  check_shape(positions, count, 3);
  return count;
}

void check_datasets(const Node& group, std::size_t type, std::uint64_t count, const InitialSettings& settings,
                    const ByType<double>& mass_table, Warnings& warnings) {
  const Node velocities = require(group, "Velocities");
  if (holds(velocities.shape(), count, 1)) {
    warnings.push_back(velocities.name() + " has one value for each particle, not three. All must be zero.");
  } else {
    check_shape(velocities, count, 3);
  }
  if (!settings.remap_ids) {
    check_shape(
        require(group, "ParticleIDs", " Set InitialConditions:remap_ids to 1 to number the particles."),
        count, 1);
  }
  if (group.has(masses_name(group)) || !(mass_table.at(type) > 0)) {
    check_shape(require(group, masses_name(group), " Nor does Header/MassTable give a mass."), count, 1);
  }
  if (type == gas_type && settings.reads_gas() && !settings.energy)
    check_shape(open_energies(group), count, 1);
}

ByType<double> mass_table_in(const Node& header) {
  ByType<double> masses{};
  for (std::size_t type = 0; type < masses.size(); ++type)
    masses.at(type) = entry(header, "MassTable", type, 0);
  return masses;
}

/// Of all the pieces. swiftsimio's write_subset leaves its parent's totals in the header.
TypeCounts counts_in_header(const Node& file, const Node& header, bool is_subset) {
  TypeCounts counts{};
  for (std::size_t type = 0; type < counts.size(); ++type)
    counts.at(type) = is_subset ? count_in(file, type) : claimed_total(header, type);
  return counts;
}

/// Counts and checks the particles that the run wants, and returns the labels of their datasets.
ByType<Labels> survey_pieces(const InitialSettings& settings, const RunInfo& run, InitialFiles& survey,
                             Warnings& warnings, std::span<const InitialFiles::CountedPiece> counted) {
  ByType<Labels> labels{};
  const auto tells_nothing_new = [](std::uint64_t count, std::uint64_t so_far) {
    return count == 0 || so_far > 0;
  };
  for (std::size_t number = 0; number < survey.files.size(); ++number) {
    auto& [path, counts] = survey.files[number];
    const auto known = std::ranges::lower_bound(counted, number, {}, &InitialFiles::CountedPiece::number);
    if (known != counted.end() && known->number == number &&
        std::ranges::equal(known->counts, survey.totals, tells_nothing_new)) {
      counts = known->counts;
      std::ranges::transform(survey.totals, counts, survey.totals.begin(), std::plus());
      continue;
    }
    const Node file = settings.open(path);
    for (std::size_t type = 0; type < counts.size(); ++type) {
      const std::uint64_t count = counts.at(type) = settings.reads(type) ? count_in(file, type) : 0;
      if (count == 0) continue;
      const Node group = file.open(group_of(type));
      check_datasets(group, type, count, settings, survey.mass_table, warnings);
      survey.totals.at(type) += count;
      if (survey.totals.at(type) > count) continue;
      labels.at(type) = Labels::of(group);
      if (type != gas_type || !settings.reads_gas()) continue;
      check_gas_datasets(group, settings, survey.omissions);
      survey.form.limited_viscosity = run.hydro->scheme->has_switches && group.has("ViscosityParameters") &&
                                      !group.has("ViscosityAlphas");
    }
  }
  return labels;
}

/// A type without labels goes by those of the others. Returns the factor of lengths that the first type has.
double find_factors(ByType<Labels> labels, const InitialHeader& header, const InitialSettings& settings,
                    const RunInfo& run, InitialFiles& survey) {
  Labels common;
  if (settings.ignores_labels || header.has_stale_labels) labels = {};
  for (const Labels& one : labels) common.complete(one);
  if (!settings.ignores_labels) common.complete(header, settings.file.string());

  std::optional<Dimension> entropy;
  if (survey.form.entropy) entropy = dimensions::entropy(run.hydro->gamma, survey.simulation_box.dimension);
  Faults repeated;
  std::optional<double> first;
  for (std::size_t type = 0; type < labels.size(); ++type) {
    if (survey.totals.at(type) == 0) continue;
    labels.at(type).complete(common);
    survey.factors.at(type) = factors_of(labels.at(type), header, settings, run, entropy,
                                         survey.contradictions.empty() ? survey.contradictions : repeated);
    if (!first) first = survey.factors.at(type).length;
  }
  return first.value_or(1);
}

TypeCounts counts_at_start(const InitialSettings& settings, const InitialFiles& survey) {
  const std::string file = settings.file.string();
  TypeCounts counts{};
  for (std::size_t type = 0; type < counts.size(); ++type) {
    if (settings.reads(type)) counts.at(settings.type_map.at(type)) += survey.totals.at(type);
  }
  if (counts == TypeCounts{}) {
    throw InputError(
        "{} has no particles for this run: gas needs --hydro, dark matter --self-gravity or "
        "--external-gravity, stars --stars, and other types InitialConditions:type_map.",
        file);
  }
  if (settings.generate_gas) {
    if (counts[gas_type] > 0 || counts[dark_type] == 0 || survey.simulation_box.dimension != 3) {
      throw InputError("{}: InitialConditions:generate_gas_in_ics needs type 1 and no gas, in 3D.", file);
    }
    counts[gas_type] = counts[dark_type];
  }
  for (std::uint64_t& count : counts) count *= survey.copies;
  return counts;
}

}  // namespace

bool holds(const Shape& shape, std::uint64_t count, std::uint64_t columns) {
  return shape == Shape{count, columns} || shape == Shape{count * columns} ||
         (shape.empty() && count * columns == 1);
}

// A piece that is left out is opened by the survey, which then says what is wrong with it.
std::vector<InitialFiles::CountedPiece> InitialFiles::count_share(const InitialSettings& settings, int rank,
                                                                  int ranks) {
  std::vector<CountedPiece> counted;
  Faults ignored;
  ignored.check([&] {
    const Node header = require(settings.open(settings.file), "Header");
    const std::vector<std::filesystem::path> pieces = pieces_of(settings.file, header);
    for (std::size_t number = pieces.size() * rank / ranks; number < pieces.size() * (rank + 1) / ranks;
         ++number) {
      const Node file = settings.open(pieces[number]);
      CountedPiece piece{number, {}};
      Warnings warnings;
      for (std::size_t type = 0; type < piece.counts.size(); ++type) {
        const std::uint64_t count = piece.counts.at(type) = settings.reads(type) ? count_in(file, type) : 0;
        if (count > 0)
          check_datasets(file.open(group_of(type)), type, count, settings, mass_table_in(header), warnings);
      }
      if (warnings.empty()) counted.push_back(piece);
    }
  });
  return counted;
}

InitialFiles InitialFiles::survey(const InitialSettings& settings, const RunInfo& run, Warnings& warnings,
                                  std::span<const InitialFiles::CountedPiece> counted) {
  const Node first = settings.open(settings.file);
  const Node group = require(first, "Header");
  const InitialHeader header = InitialHeader::read(first, run.units);
  const bool is_subset = group.text("OutputType") == "VolumeSubset";
  const TypeCounts claimed = counts_in_header(first, group, is_subset);

  InitialFiles survey;
  TypeCounts present = claimed;
  for (std::size_t type = 0; type < present.size(); ++type)
    present.at(type) = std::max(present.at(type), count_in(first, type));
  survey.mass_table = mass_table_in(group);
  check_types(first.name(), present, settings, survey.omissions, warnings);
  if (header.is_swifts) check_whole(first, present, settings, run, survey.omissions);

  survey.form.entropy =
      settings.reads_gas() && !settings.energy && entry(group, "Flag_Entropy_ICs", 0, 0) != 0;
  if (survey.form.entropy && run.hydro && run.hydro->eos->has_materials) {
    throw InputError(
        "{}: Flag_Entropy_ICs is for an ideal gas. Set it to 0. To hold the entropies of materials, use "
        "EoS:planetary_fixed_entropy.",
        first.name());
  }
  for (const auto& path : is_subset ? std::vector{settings.file} : pieces_of(settings.file, group))
    survey.files.push_back({path});
  const ByType<Labels> labels = survey_pieces(settings, run, survey, warnings, counted);
  for (std::size_t type = 0; type < claimed.size(); ++type) {
    if (settings.reads(type) && claimed.at(type) != survey.totals.at(type)) {
      throw InputError("{}: NumPart_Total and its high word claim {} particles, but {}/Coordinates has {}.",
                       group.name(), claimed.at(type), group_of(type), survey.totals.at(type));
    }
  }
  if (header.is_snapshot && settings.energy && settings.reads_gas() && survey.totals[gas_type] > 0)
    warnings.push_back(
        fmt::format("SPH:initial_temperature replaces the energies of the snapshot {}.", first.name()));

  read_dimension(group, settings, survey);
  read_box(group, settings, find_factors(labels, header, settings, run, survey), survey);
  check_cosmology(first, header, settings, run, survey.contradictions);
  survey.at_start = counts_at_start(settings, survey);
  return survey;
}

Node open_energies(const Node& gas) {
  if (!gas.has("InternalEnergy") && gas.has("InternalEnergies")) return gas.open("InternalEnergies");
  return require(
      gas, "InternalEnergy",
      " Add it, or set SPH:initial_temperature (and, for a snapshot, InitialConditions:fresh_start).");
}

}  // namespace starling::io
