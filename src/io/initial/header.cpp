#include "io/initial/header.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "base/error.hpp"
#include "io/initial/labels.hpp"

namespace starling::io {
namespace {

using hdf5::Node;
using Statement = InitialHeader::Statement;

/// Wide enough for single precision, for values typed to three digits and for the share of radiation.
constexpr double tolerance = 1e-3;

/// The first of these attributes in any group that has such things. GADGET-4 has them in Parameters alone.
std::optional<Statement> stated(const Node& file, std::initializer_list<const char*> names) {
  for (const char* group : {"Header", "Parameters", "Units", "Cosmology"}) {
    for (const char* name : names) {
      if (const auto value = number_in(file, group, name))
        return Statement{fmt::format("{}: {}: {} is {:g}", file.name(), group, name, *value), *value};
    }
  }
  return std::nullopt;
}

std::optional<Statement> positive_stated(const Node& file, std::initializer_list<const char*> names) {
  const auto found = stated(file, names);
  return found && found->value > 0 ? found : std::nullopt;
}

Units swift_units(const Node& group, const Units& internal) {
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

void read_units(const Node& file, const Units& internal, InitialHeader& header) {
  const auto mass = positive_stated(file, {"UnitMass_in_g", "UnitMass_In_CGS"});
  const auto length = positive_stated(file, {"UnitLength_in_cm", "UnitLength_In_CGS"});
  const auto velocity = positive_stated(file, {"UnitVelocity_in_cm_per_s", "UnitVelocity_In_CGS"});
  header.units = internal;
  header.has_units = mass || length || velocity || file.has("Units");
  if (file.has("Units") && (!length || number_in(file, "Units", std::string(base_units[1].attribute)))) {
    header.units = swift_units(file.open("Units"), internal);
    return;
  }
  if (mass) header.units.mass = mass->value;
  if (length) header.units.length = length->value;
  if (length || velocity)
    header.units.time = header.units.length / (velocity ? velocity->value : internal.length / internal.time);
  header.units_hold_h = stated(file, {"UnitLength_In_CGS"}) && stated(file, {"ComovingIntegrationOn"});
}

void read_dates(const Node& file, const Units& internal, InitialHeader& header) {
  const auto comoving = stated(file, {"ComovingIntegrationOn"});
  const auto redshift = stated(file, {"Redshift"});
  auto a = positive_stated(file, {"Scale-factor", "ExpansionFactor"});
  if (a && redshift && a->value == redshift->value) a.reset();  // MUSIC writes the redshift under both names.
  header.is_comoving_gadget = comoving && comoving->value != 0;
  if (comoving && !header.is_comoving_gadget) {
    header.scale_factors = {{comoving->where, 1}};
  } else {
    if (a) header.labelled_at = a->value;
    if (a && (a->value != 1 || header.is_snapshot)) header.scale_factors.push_back(*a);
    if (redshift) header.scale_factors.push_back({redshift->where, 1 / (1 + redshift->value)});
    if (const auto date = positive_stated(file, {"Time"}); comoving && date)
      header.scale_factors.push_back(*date);
  }
  header.has_stale_labels = header.labelled_at == 1 && header.expands();
  if (!header.labelled_at || header.has_stale_labels) header.labelled_at = header.scale_factor();

  const auto time = number_in(file, "Header", "Time");
  const bool is_cosmological =
      header.is_comoving_gadget || number_in(file, "Cosmology", "Cosmological run") == 1;
  if (time && !header.expands() && !is_cosmological)
    header.time = *time * header.units.to(internal, dimensions::time);
}

/// Files without a cosmology have 0 or 1, and so do those that are free of h.
std::optional<Statement> hubble_parameter(const Node& file, const InitialHeader& header) {
  auto h = positive_stated(file, {"HubbleParam", "h"});
  if (const auto rate = positive_stated(file, {"Hubble"}); h && rate && header.is_comoving_gadget) {
    // GADGET-4 has H_0 = Hubble x HubbleParam, in its own unit of time.
    if (const double share = rate->value / constants::reduced_hubble.in(header.units);
        std::abs(share - 1) > tolerance)
      h = {fmt::format("{}, which makes h {:g}", rate->where, share * h->value), share * h->value};
  }
  return h && h->value != 1 ? h : std::nullopt;
}

constexpr std::string_view way_to_insist = "InitialConditions:override_cosmology to 1";

void check_parameters(const Node& file, const InitialHeader& header, const RunInfo& run, Faults& faults) {
  const CosmologySettings& given = *run.cosmology;
  const auto check = [&](const std::optional<Statement>& found, std::string_view key, double value,
                         double scale = 1) {
    if (!found || std::abs(found->value - value) <= tolerance * scale) return;
    faults.add(fmt::format("{}, but Cosmology:{} is {:g}. Correct that, or set {}.", found->where, key, value,
                           way_to_insist));
  };
  check(hubble_parameter(file, header), "h", given.h, given.h);

  // Without gas, the split of the matter makes no difference.
  if (run.hydro)
    check(positive_stated(file, {"OmegaBaryon", "Omega_Baryon", "Omega_b"}), "Omega_b", given.baryons);
  const auto matter = positive_stated(file, {"Omega0", "Omega_Matter", "Omega_m"});
  check(matter, "Omega_cdm + Omega_b", given.cdm + given.baryons);
  if (const auto lambda = stated(file, {"OmegaLambda", "Omega_Lambda", "Omega_lambda"});
      lambda && (matter || lambda->value != 0))
    check(lambda, "Omega_lambda", given.lambda);
  if (!matter) return;
  check(stated(file, {"w_0"}), "w_0", given.w_0);
  check(stated(file, {"w_a"}), "w_a", given.w_a);
}

}  // namespace

std::optional<double> number_in(const Node& file, const std::string& group, const std::string& name) {
  return file.has(group) ? file.open(group).number(name) : std::nullopt;
}

std::optional<std::string> text_in(const Node& file, const std::string& group, const std::string& name) {
  return file.has(group) ? file.open(group).text(name) : std::nullopt;
}

InitialHeader InitialHeader::read(const Node& file, const Units& internal) {
  InitialHeader header;
  header.is_swifts = text_in(file, "Header", "Code") == "SWIFT" && file.has("Parameters");
  header.is_snapshot = header.is_swifts || stated(file, {"TimeBegin", "GIZMO_version"});
  read_units(file, internal, header);
  read_dates(file, internal, header);
  if (const auto h = positive_stated(file, {"HubbleParam", "h"})) header.little_h = h->value;
  header.is_in_gadget_form = number_in(file, "Header", "HubbleParam") &&
                             number_in(file, "Header", "Omega0") > 0 && !file.has("Cosmology") &&
                             !number_in(file, "Units", std::string(base_units[1].attribute));
  for (std::size_t type = 0; type < type_names.size() && header.little_h; ++type) {
    if (!file.has(group_of(type))) continue;
    if (const auto power = Labels::of(file.open(group_of(type))).length.h)
      header.time_factor = std::pow(*header.little_h, *power);
  }
  return header;
}

std::optional<double> InitialHeader::scale_factor() const {
  return scale_factors.empty() ? std::nullopt : std::optional(scale_factors.front().value);
}

bool InitialHeader::expands() const {
  return std::ranges::any_of(scale_factors,
                             [](const Statement& a) { return std::abs(a.value - 1) > tolerance; });
}

void check_cosmology(const Node& file, const InitialHeader& header, const InitialSettings& settings,
                     const RunInfo& run, Faults& faults) {
  if (settings.overrides_cosmology || (!run.cosmology && !settings.has_cosmology_section)) return;
  const double begin = run.cosmology ? run.time.begin : 1;
  const auto other = std::ranges::find_if(header.scale_factors, [&](const Statement& a) {
    return !(std::abs(begin / a.value - 1) <= tolerance);
  });
  if (other != header.scale_factors.end() && run.cosmology) {
    faults.add(fmt::format(
        "{}, but Cosmology:a_begin is {:g}, which is a redshift of {:g}. Correct that, or set {}.",
        other->where, begin, 1 / begin - 1, way_to_insist));
  } else if (other != header.scale_factors.end()) {
    faults.add(fmt::format(
        "{}, and there is a section Cosmology, but a run without --cosmology is at a redshift of 0. "
        "Give that flag, or set {}.",
        other->where, way_to_insist));
  }
  if (run.cosmology) check_parameters(file, header, run, faults);
}

}  // namespace starling::io
