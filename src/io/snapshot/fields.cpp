#include "io/snapshot/fields.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/species.hpp"

namespace starling::io {
namespace {

using dimensions::length;
using dimensions::specific_energy;

template <class Particle>
std::vector<Field<Particle>> body_fields(bool with_groups) {
  std::vector<Field<Particle>> fields{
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

FieldInfo softenings() { return {"Softenings", "Plummer-equivalent softening lengths", length, 1}; }

FieldInfo smoothing_lengths() {
  return {smoothing_lengths_name, "Smoothing lengths; the kernel reaches `Kernel gamma` times as far", length,
          1};
}

std::string power(std::string_view base, double exponent) {
  if (exponent == 0) return "";
  return exponent == 1 ? fmt::format("{} ", base) : fmt::format("{}^{:g} ", base, exponent);
}

}  // namespace

void FieldInfo::describe(hdf5::Node& dataset, const Units& units, double scale_factor) const {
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
  dataset.set("Value stored as physical", static_cast<std::uint8_t>(physical));
  dataset.set("Property can be converted to comoving", static_cast<std::uint8_t>(!physical));
  dataset.set_text("Description", description);
  dataset.set_text("Expression for physical CGS units",
                   fmt::format("{}[ {}]", in_units, in_cgs.empty() ? "- " : in_cgs));
  dataset.set_text("Lossy compression filter", "None");
}

std::vector<Field<GasOutput>> gas_fields(const HydroSettings& hydro, bool with_groups) {
  using Gas = GasOutput;
  const double gamma = hydro.gamma;
  std::vector<Field<Gas>> fields = body_fields<Gas>(with_groups);
  const auto add = [&](decltype(Field<Gas>::source) source, FieldInfo info) {
    fields.push_back({source, std::move(info)});
  };
  add(&Gas::h, smoothing_lengths());
  add(&Gas::density, {"Densities", "Mass densities", {1, -3, 0}, -3});
  add(&Gas::internal_energy,
      {"InternalEnergies", "Thermal energies per mass", specific_energy, 3 - 3 * gamma});
  add(&Gas::pressure, {"Pressures", "Pressures", {1, -1, -2}, -3 * gamma});
  add(&Gas::entropy, {"Entropies", "Pressure over density to the power gamma", dimensions::entropy(gamma)});
  if (hydro.scheme != Scheme::sphenix) return fields;

  add(&Gas::softening, softenings());
  add(&Gas::limited_viscosity,
      {"ViscosityParameters", "Viscosity coefficients times the Balsara factor", {}});
  add(&Gas::viscosity, {"ViscosityAlphas", "Viscosity coefficients", {}});
  add(&Gas::conduction, {"DiffusionParameters", "Thermal conduction coefficients", {}});
  add(&Gas::divergence, {"VelocityDivergences", "Divergences of the velocity", {0, 0, -1}, 0, true});
  add(&Gas::divergence_rate,
      {"VelocityDivergenceTimeDifferentials", "Rates of change of the divergence", {0, 0, -2}, 0, true});
  add(&Gas::laplacian, {"LaplacianInternalEnergies", "Laplacians of the energy", {0, 0, -2}, 1 - 3 * gamma});
  return fields;
}

std::vector<Field<BodyOutput>> collisionless_fields(std::size_t type, bool with_groups) {
  std::vector<Field<BodyOutput>> fields = body_fields<BodyOutput>(with_groups);
  fields.push_back({&BodyOutput::softening, softenings()});
  if (type == star_type) fields.push_back({&BodyOutput::h, smoothing_lengths()});
  return fields;
}

std::vector<FieldInfo> possible_fields(std::size_t type) {
  const auto infos_of = [](const auto& fields) {
    std::vector<FieldInfo> infos;
    infos.reserve(fields.size());
    for (const auto& field : fields) infos.push_back(field.info);
    return infos;
  };
  return type == gas_type ? infos_of(gas_fields({.scheme = Scheme::sphenix}, true))
                          : infos_of(collisionless_fields(type, true));
}

}  // namespace starling::io
