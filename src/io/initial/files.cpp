#include "io/initial/files.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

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

Units units_of(const Node& file, const Units& internal) {
  if (!file.has("Units")) return internal;
  const Node group = file.open("Units");
  Units units;
  for (const BaseUnit& unit : base_units) {
    const std::string name(unit.attribute);
    const bool needed = unit.size != &Units::current && unit.size != &Units::temperature;
    const double size = needed ? group.numbers(name)[0] : internal.*unit.size;
    if (size <= 0 || !std::isfinite(size)) {
      throw InputError("{}: `{}` is {}, but must be positive and finite.", group.name(), name, size);
    }
    units.*unit.size = size;
  }
  return units;
}

/// Along an axis that the run does not use, the box is as long as its shortest side.
Vec3d box_of(const Node& header, int dimension, double to_internal) {
  const std::vector<double> sides = header.numbers("BoxSize");
  Vec3d box;
  for (int axis = 0; axis < dimension; ++axis) {
    box[axis] = sides[axis < std::ssize(sides) ? axis : 0] * to_internal;
    if (sides.size() > 3 || box[axis] <= 0 || !std::isfinite(box[axis])) {
      throw InputError("{}: BoxSize is [{}], but must be one to three positive, finite numbers.",
                       header.name(), fmt::join(sides, ", "));
    }
  }
  for (int axis = dimension; axis < 3; ++axis) box[axis] = std::min(box.x, box[dimension - 1]);
  return box;
}

void read_geometry(const Node& header, const InitialSettings& settings, const Units& internal,
                   InitialFiles& survey) {
  const double dimension = entry(header, "Dimension", 0, 3);
  if (dimension != 1 && dimension != 2 && dimension != 3) {
    throw InputError("{}: Dimension is {}, but must be 1, 2 or 3.", header.name(), dimension);
  }
  const int axes = static_cast<int>(dimension);
  survey.tile = box_of(header, axes, survey.units.to(internal, dimensions::length));
  survey.simulation_box = {survey.tile * settings.replicate, settings.periodic, axes};
  for (int axis = 0; axis < axes; ++axis) survey.copies *= settings.replicate;
}

void check_redshift(const Node& header, double a_begin) {
  const double redshift = entry(header, "Redshift", 0, 1 / a_begin - 1);
  if (std::abs((1 + redshift) * a_begin - 1) <= 1e-3) return;
  throw InputError("{}: Redshift is {:g}, but Cosmology:a_begin is {:g}, which is a redshift of {:g}.",
                   header.name(), redshift, a_begin, 1 / a_begin - 1);
}

/// The pieces NAME.0.hdf5, NAME.1.hdf5, ... of which `one` is any.
std::vector<InitialFiles::File> pieces_of(const std::filesystem::path& one, const Node& header) {
  const double count = entry(header, "NumFilesPerSnapshot", 0, 1);
  if (count == 0 || count == 1) return {{one}};
  const std::string number = one.stem().extension().string();
  if (std::isnan(count) || count < 2 || count > 1e6 || number.size() < 2 ||
      number.find_first_not_of("0123456789", 1) != std::string::npos) {
    throw InputError(
        "{}: NumFilesPerSnapshot is {}, but this is not one of that many files named NAME.0{}, ...",
        header.name(), count, one.extension().string());
  }
  std::vector<InitialFiles::File> files(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < files.size(); ++i) {
    files[i].path =
        one.parent_path() / fmt::format("{}.{}{}", one.stem().stem().string(), i, one.extension().string());
  }
  return files;
}

/// N values may be stored as (N) or (N, 1), and N vectors as (N, 3) or (3 N).
bool holds(const Shape& shape, std::uint64_t count, std::uint64_t columns) {
  return shape == Shape{count, columns} || shape == Shape{count * columns};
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
                    const InitialFiles& survey, Warnings& warnings) {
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
  if (group.has("Masses") || !(survey.mass_table.at(type) > 0)) {
    check_shape(require(group, "Masses", " Nor does Header/MassTable give a mass."), count, 1);
  }
  if (type == gas_type && !settings.energy) check_shape(open_energies(group), count, 1);
}

/// Refuses the types that Starling lacks, and warns of those that the flags leave out.
void check_types(const Node& file, const Node& header, const InitialSettings& settings, Warnings& warnings) {
  for (std::size_t type = 0; type < type_names.size(); ++type) {
    if (settings.wanted.at(type)) continue;
    const std::uint64_t count = std::max(claimed_total(header, type), count_in(file, type));
    if (count == 0) continue;
    const std::string found =
        fmt::format("{} has {} particles of type {} ({})", file.name(), count, type, type_names.at(type));
    if (std::ranges::count(simulated_types, type) == 0) {
      throw InputError("{}. Starling has only types 0 (Gas), 1 (DM), 2 (DMBackground) and 4 (Stars).", found);
    }
    const std::string_view flag = type == gas_type    ? "--hydro"
                                  : type == star_type ? "--stars"
                                                      : "--self-gravity or --external-gravity";
    warnings.push_back(fmt::format("{}, which are left out without {}.", found, flag));
  }
}

TypeCounts counts_at_start(const InitialSettings& settings, const InitialFiles& survey) {
  const std::string file = settings.file.string();
  TypeCounts counts = survey.totals;
  if (counts == TypeCounts{}) {
    throw InputError(
        "{} has no particles for this run: gas needs --hydro, dark matter --self-gravity or "
        "--external-gravity, and stars --stars.",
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

InitialFiles InitialFiles::survey(const InitialSettings& settings, const RunInfo& run, Warnings& warnings) {
  const Node first = Node::read_file(settings.file);
  const Node header = require(first, "Header");
  check_types(first, header, settings, warnings);
  if (run.cosmology) check_redshift(header, run.time.begin);

  InitialFiles survey;
  survey.units = units_of(first, run.units);
  for (const auto size : {&Units::mass, &Units::length, &Units::time})
    survey.units.*size /= settings.little_h;
  read_geometry(header, settings, run.units, survey);
  survey.form.entropy = !settings.energy && entry(header, "Flag_Entropy_ICs", 0, 0) != 0;
  survey.scale_factor = entry(header, "Scale-factor", 0, 1);
  for (const std::size_t type : simulated_types)
    survey.mass_table.at(type) = entry(header, "MassTable", type, 0);

  survey.files = pieces_of(settings.file, header);
  for (auto& [path, counts] : survey.files) {
    const Node file = Node::read_file(path);
    for (const std::size_t type : simulated_types) {
      const std::uint64_t count = settings.wanted.at(type) ? count_in(file, type) : 0;
      if (count > 0) check_datasets(file.open(group_of(type)), type, count, settings, survey, warnings);
      if (count > 0 && type == gas_type && run.hydro->scheme == Scheme::sphenix) {
        const Node gas = file.open(group_of(type));
        survey.form.limited_viscosity = gas.has("ViscosityParameters") && !gas.has("ViscosityAlphas");
      }
      counts.at(type) = count;
      survey.totals.at(type) += count;
    }
  }
  for (const std::size_t type : simulated_types) {
    if (settings.wanted.at(type) && claimed_total(header, type) != survey.totals.at(type)) {
      throw InputError("{}: NumPart_Total and its high word claim {} particles, but {}/Coordinates has {}.",
                       header.name(), claimed_total(header, type), group_of(type), survey.totals.at(type));
    }
  }
  survey.at_start = counts_at_start(settings, survey);
  return survey;
}

Node open_energies(const Node& gas) {
  if (!gas.has("InternalEnergy") && gas.has("InternalEnergies")) return gas.open("InternalEnergies");
  return require(gas, "InternalEnergy", " Add it, or set SPH:initial_temperature.");
}

}  // namespace starling::io
