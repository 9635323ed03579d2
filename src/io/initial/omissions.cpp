#include "io/initial/omissions.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

namespace starling::io {
namespace {

using hdf5::Node;

/// The run's map of types, with every type that the run cannot take changed to `target`.
std::string map_with(int target, const TypeCounts& counts, const InitialSettings& settings, bool lacking) {
  ByType<int> map = settings.type_map;
  for (std::size_t type = 0; type < map.size(); ++type) {
    const bool is_lacking =
        map.at(type) >= 0 && (!is_simulated(map.at(type)) || map.at(type) == black_hole_type);
    if (counts.at(type) > 0 && !settings.reads(type) && is_lacking == lacking) map.at(type) = target;
  }
  return fmt::format("[{}]", fmt::join(map, ", "));
}

}  // namespace

void check_types(const std::string& file, const TypeCounts& counts, const InitialSettings& settings,
                 Faults& faults, Warnings& warnings) {
  for (std::size_t type = 0; type < counts.size(); ++type) {
    const int target = settings.type_map.at(type);
    if (counts.at(type) == 0 || target == InitialSettings::left_out || settings.reads(type)) continue;
    const std::string found =
        fmt::format("{} has {} particles of type {} ({})", file, counts.at(type), type, type_names.at(type));
    const std::string_view flag = target == gas_type          ? "--hydro"
                                  : target == star_type       ? "--stars"
                                  : target == black_hole_type ? "--black-holes"
                                                              : "--self-gravity or --external-gravity";
    if (target == black_hole_type) {
      faults.add(fmt::format(
          "{}. Give {} or, to run them as collisionless matter, set InitialConditions:type_map to {}. "
          "There, -1 leaves a type out.",
          found, flag, map_with(background_type, counts, settings, true)));
    } else if (!is_simulated(target)) {
      faults.add(fmt::format(
          "{}. Starling has only types 0 (Gas), 1 (DM), 2 (DMBackground), 4 (Stars) and 5 (BH). To run "
          "them as collisionless "
          "matter, such as a bulge or a boundary, set InitialConditions:type_map to {}. There, "
          "-1 leaves a type out.",
          found, map_with(background_type, counts, settings, true)));
    } else if (settings.self_gravity) {
      faults.add(fmt::format(
          "{}, whose gravity would be missing without {}. Give that flag or, to leave them out, set "
          "InitialConditions:type_map to {}.",
          found, flag, map_with(InitialSettings::left_out, counts, settings, false)));
    } else {
      warnings.push_back(fmt::format("{}, which are left out without {}.", found, flag));
    }
  }
}

void check_gas_datasets(const Node& gas, const InitialSettings& settings, Faults& faults) {
  constexpr auto datasets = std::to_array<std::pair<const char*, std::string_view>>({
      {"MaterialIDs", "MaterialIDs"},
      {"MaterialID", "MaterialIDs"},
      {"MagneticFluxDensities", "MHD"},
      {"MagneticFluxDensity", "MHD"},
      {"MagneticVectorPotentials", "MHD"},
      {"MagneticVectorPotential", "MHD"},
      {"MagneticField", "MHD"},
  });
  for (const auto& [dataset, name] : datasets) {
    if (!gas.has(dataset) || settings.waived.contains(lower(name)) ||
        settings.waived.contains(lower(dataset)))
      continue;
    const std::string_view lack =
        name == "MHD" ? "magnetic fields, which Starling does not have"
                      : "materials, but none is enabled by a key such as EoS:planetary_use_Til_iron";
    faults.add(fmt::format("{}: {}/{} asks for {}. To run all the same, add {} to Physics:run_without.",
                           settings.file.string(), group_of(gas_type), dataset, lack, name));
  }
}

void check_whole(const Node& file, const TypeCounts& counts, const InitialSettings& settings,
                 const RunInfo& run, Faults& faults) {
  if (settings.accepts_partial) return;
  const auto refuse = [&](std::string_view lack) {
    faults.add(fmt::format(
        "{} is a snapshot {}. Start from a whole one, or set InitialConditions:accept_partial to 1.",
        file.name(), lack));
  };
  if (text_in(file, "Header", "OutputType") == "SubSampled") refuse("with only a subsample of the particles");
  if (text_in(file, "Parameters", "Snapshots:select_output_on") != "1") return;

  const Node header = file.open("Header");
  const std::vector<double> masses =
      header.has_attribute("InitialMassTable") ? header.numbers("InitialMassTable") : std::vector<double>{};
  for (std::size_t type = 0; type < std::min(masses.size(), counts.size()); ++type) {
    if (masses[type] > 0 && counts.at(type) == 0 && (settings.reads(type) || settings.self_gravity))
      refuse(fmt::format("without its run's particles of type {} ({})", type, type_names.at(type)));
  }
  if (text_in(file, "SubgridScheme", "Chemistry Model") == "EAGLE") {
    const char* births = run.cosmology ? "BirthScaleFactors" : "BirthTimes";
    for (const auto& [type, name] : {std::pair{gas_type, "ElementMassFractions"},
                                     {gas_type, "MetalMassFractions"},
                                     {star_type, "ElementMassFractions"},
                                     {star_type, "MetalMassFractions"},
                                     {star_type, births},
                                     {star_type, "InitialMasses"},
                                     {black_hole_type, "EnergyReservoirs"}}) {
      if (counts.at(type) > 0 && settings.reads(type) && !file.open(group_of(type)).has(name))
        refuse(fmt::format("without {}/{}", group_of(type), name));
    }
  }
  const bool has_switches = text_in(file, "HydroScheme", "Scheme").value_or("").starts_with("SPHENIX");
  if (!has_switches || !settings.reads_gas() || !run.hydro->scheme->has_switches ||
      !file.has(group_of(gas_type)))
    return;
  const Node gas = file.open(group_of(gas_type));
  if (!gas.has("ViscosityParameters") && !gas.has("ViscosityAlphas"))
    refuse("without the gas's ViscosityParameters");
  if (!gas.has("DiffusionParameters")) refuse("without the gas's DiffusionParameters");
}

}  // namespace starling::io
