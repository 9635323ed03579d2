#include "io/snapshot/fields.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/error.hpp"
#include "io/species.hpp"

namespace starling::io {
namespace {

using dimensions::length;
using dimensions::specific_energy;

template <class Particle>
std::vector<OutputField<Particle>> body_fields(bool with_groups) {
  std::vector<OutputField<Particle>> fields{
      {&Particle::position,
       {"Coordinates", "Positions, wrapped if the box is periodic", length, 1, false, true}},
      {&Particle::id, {"ParticleIDs", "Unique identifiers", {}, 0, true}},
      {&Particle::velocity,
       {"Velocities", "Peculiar velocities at the time of the snapshot", dimensions::velocity}},
      {&Particle::mass, {"Masses", "Masses", dimensions::mass}},
      {&Particle::potential, {"Potentials", "Gravitational potentials", specific_energy, -1}},
  };
  if (with_groups)
    fields.push_back({&Particle::group, {"FOFGroupIDs", "Friends-of-friends groups", {}, 0, true}});
  return fields;
}

Field softenings() { return {"Softenings", "Plummer-equivalent softening lengths", length, 1}; }

Field smoothing_lengths() {
  return {smoothing_lengths_name, "Smoothing lengths; the kernel reaches `Kernel gamma` times as far", length,
          1};
}

void add_stored(const Schema& schema, std::size_t type, const SnapshotView& view, double gamma,
                auto& fields) {
  const auto reader = std::make_shared<const FieldReader>(schema, view, gamma);
  for (std::uint32_t number = 0; number < schema.fields().size(); ++number) {
    const FieldId id{number};
    const Field& field = schema[id];
    if (!field.output || !reader->has(id, type)) continue;
    fields.push_back({Stored<double>{reader, id}, field});
    if (field.is_integer) fields.back().source = Stored<std::int32_t>{reader, id};
    if (field.form == Form::vector) fields.back().source = Stored<Vec3d>{reader, id};
    if (field.form == Form::id) fields.back().source = Stored<std::uint64_t>{reader, id};
    if (field.form == Form::columns) fields.back().source = Stored<Columns>{reader, id};
  }
}

std::vector<Field> all_fields(std::size_t type, const HydroSettings& hydro, const Schema& schema) {
  SnapshotView view;
  view.has_groups = true;
  std::vector<Field> fields;
  const auto add = [&](const auto& outputs) {
    for (const auto& output : outputs) fields.push_back(output.info);
  };
  type == gas_type ? add(gas_fields(hydro, schema, view)) : add(collisionless_fields(type, schema, view));
  return fields;
}

std::string power(std::string_view base, double exponent) {
  if (exponent == 0) return "";
  return exponent == 1 ? fmt::format("{} ", base) : fmt::format("{}^{:g} ", base, exponent);
}

}  // namespace

Parts parts_for(const Field& field) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, field.name) > 0;
  };
  const bool is_potential = is_among({"Potentials", "Softenings"});
  return {.positions = is_potential || field.name == "Coordinates",
          .velocities = field.name == "Velocities",
          .potentials = is_potential,
          .state = field.compute || is_among({smoothing_lengths_name, "Densities", "InternalEnergies",
                                              "Pressures", "Entropies", "Temperatures", "SoundSpeeds"}),
          .entropies = field.name == "Entropies"};
}

void describe(const Field& field, hdf5::Node& dataset, const Units& units, double scale_factor) {
  const Dimension& dimension = field.dimension;
  const double a_exponent = field.a_exponent;
  std::string in_units = power("a", a_exponent);
  std::string in_cgs;
  for (const BaseUnit& unit : base_units) {
    dataset.set(fmt::format("{} exponent", unit.symbol), static_cast<float>(dimension.*unit.power));
    in_units += power(unit.symbol, dimension.*unit.power);
    in_cgs += power(unit.cgs_symbol, dimension.*unit.power);
  }
  dataset.set("a-scale exponent", static_cast<float>(a_exponent));
  dataset.set("h-scale exponent", 0.0F);
  dataset.set("Conversion factor to CGS (not including cosmological corrections)", units.to(cgs, dimension));
  dataset.set("Conversion factor to physical CGS (including cosmological corrections)",
              units.to(cgs, dimension) * std::pow(scale_factor, a_exponent));
  dataset.set("Value stored as physical", static_cast<std::uint8_t>(field.physical));
  dataset.set("Property can be converted to comoving", static_cast<std::uint8_t>(!field.physical));
  dataset.set_text("Description", field.meaning);
  dataset.set_text("Expression for physical CGS units",
                   fmt::format("{}[ {}]", in_units, in_cgs.empty() ? "- " : in_cgs));
  dataset.set_text("Lossy compression filter", "None");
}

std::vector<OutputField<GasOutput>> gas_fields(const HydroSettings& hydro, const Schema& schema,
                                               const SnapshotView& view) {
  using Gas = GasOutput;
  const double gamma = hydro.gamma;
  std::vector<OutputField<Gas>> fields = body_fields<Gas>(view.has_groups);
  const auto add = [&](decltype(OutputField<Gas>::source) source, Field info) {
    fields.push_back({std::move(source), std::move(info)});
  };
  add(&Gas::h, smoothing_lengths());
  add(&Gas::density, {"Densities", "Mass densities", {1, -3, 0}, -3});
  add(&Gas::internal_energy,
      {"InternalEnergies", "Thermal energies per mass", specific_energy, 3 - 3 * gamma});
  add(&Gas::pressure, {"Pressures", "Pressures", {1, -1, -2}, -3 * gamma});
  if (hydro.eos->has_materials) {
    add(&Gas::entropy,
        {"Entropies", "Entropies per mass, where a table has them", dimensions::specific_entropy, 0, true});
    add(&Gas::temperature, {"Temperatures", "Temperatures", {.temperature = 1}, 0, true});
    add(&Gas::sound_speed, {"SoundSpeeds", "Speeds of sound", dimensions::velocity, 0, true});
  } else {
    add(&Gas::entropy, {"Entropies", "Pressure over density to the power gamma", dimensions::entropy(gamma)});
  }
  if (hydro.scheme->has_switches) add(&Gas::softening, softenings());
  add_stored(schema, gas_type, view, gamma, fields);
  return fields;
}

std::vector<OutputField<BodyOutput>> collisionless_fields(std::size_t type, const Schema& schema,
                                                          const SnapshotView& view) {
  std::vector<OutputField<BodyOutput>> fields = body_fields<BodyOutput>(view.has_groups);
  fields.push_back({&BodyOutput::softening, softenings()});
  if (type == star_type) fields.push_back({&BodyOutput::h, smoothing_lengths()});
  for (OutputField<BodyOutput>& field : fields) {
    if (type == black_hole_type && field.info.name == "Masses") field.info.name = dynamical_masses_name;
  }
  add_stored(schema, type, view, 1, fields);
  return fields;
}

std::vector<Field> possible_fields(std::size_t type, const Schema& schema) {
  const HydroSettings usual;
  Schema both = schema;
  usual.scheme->declare_fields(usual, both);
  std::vector<Field> fields = all_fields(type, usual, both);
  if (type == gas_type && std::ranges::count(fields, "MaterialIDs", &Field::name) > 0)
    fields.insert(fields.end(), {{"Temperatures", ""}, {"SoundSpeeds", ""}});
  std::set<std::string> names;
  std::erase_if(fields, [&](const Field& field) { return !names.insert(field.name).second; });
  return fields;
}

void check_field_names(const std::optional<HydroSettings>& hydro, const Schema& schema) {
  for (const std::size_t type : simulated_types) {
    std::set<std::string> names;
    for (const Field& field : all_fields(type, hydro.value_or(HydroSettings{}), schema)) {
      if (!names.insert(lower(field.name)).second)
        throw InputError("Snapshots already have a dataset {}/{}. Give the added field another name.",
                         group_of(type), field.name);
    }
  }
}

}  // namespace starling::io
