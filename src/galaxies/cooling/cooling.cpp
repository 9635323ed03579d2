// Chooses a cooling model, and applies it and reionisation to the gas.
#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>
#include <numbers>

#include "base/error.hpp"
#include "galaxies/parts.hpp"

namespace starling::galaxies {
namespace {

const Key cooling_model_key(
    "Physics:cooling_model", optional,
    "`LambdaCooling`, `EAGLECooling` or `PS2020Cooling`, if the file [leaves a doubt](galaxies.md#cooling)");

std::string_view section_of(CoolingKind kind) { return cooling_sections.at(static_cast<std::size_t>(kind)); }

/// The heat of reionisation, per mass and in CGS units.
struct Reionisation {
  double hydrogen_redshift = 0, hydrogen_heat = 0;
  double helium_redshift = 0, helium_width = 1, helium_heat = 0;

  static Reionisation read(const SectionKeys& keys) {
    constexpr double electron_volt = 1.602176634e-12,
                     per_proton = electron_volt / constants::proton_mass.in_cgs;
    return {keys.real("H_reion_z"), per_proton * keys.real("H_reion_eV_p_H"), keys.real("He_reion_z_centre"),
            keys.real("He_reion_z_sigma"), per_proton * keys.real("He_reion_eV_p_H")};
  }

  /// In a step of this length that ends now.
  [[nodiscard]] double of_helium(const Moment& moment, double dt) const {
    const double now = (moment.redshift() - helium_redshift) / (std::numbers::sqrt2 * helium_width);
    const double before =
        now + dt * moment.hubble_rate / moment.scale_factor / (std::numbers::sqrt2 * helium_width);
    constexpr double far_tail = 5;
    if (now == before || now > far_tail || before < -far_tail) return 0;
    return 0.5 * helium_heat * (std::erf(before) - std::erf(now));
  }
};

void add_hydrogen_reionisation(const Context& context, const Reionisation& reionisation,
                               bool spares_dense_gas) {
  const double a = 1 / (1 + reionisation.hydrogen_redshift),
               heat = reionisation.hydrogen_heat / context.scales.energy_in_cgs;
  const std::optional<FieldId> spared = spares_dense_gas ? context.plan.star_formation_rate : std::nullopt;
  context.plan.for_all(
      {.name = "reionisation", .reads = spared ? std::vector{*spared} : std::vector<FieldId>{}},
      [a](const Moment& moment) { return moment.last_scale_factor < a && a <= moment.scale_factor; },
      [=](GasRef& gas) {
        if (!spared || gas.get(*spared) <= 0) gas.set_energy(gas.energy() + heat);
      });
}

/// What is done for each active particle.
struct CoolingSource {
  Scales scales;
  Thermometer thermometer;
  std::optional<Chemistry> chemistry;
  Reionisation reionisation{};
  std::optional<FieldId> radiated{}, luminosity{}, hottest{};

  void cool(GasRef& gas, const GasSample& sample) const {
    const GasRef::CoolingStep step = gas.cooling_step();
    const double unit = scales.energy_in_cgs;
    const CoolingModel::Step in_cgs{unit * step.start, unit * step.uncooled, unit * step.floor,
                                    scales.time_in_cgs * step.dt};
    const auto [end, at_once] =
        thermometer.model->cool(sample, in_cgs, reionisation.of_helium(gas.moment(), step.dt));
    if (const auto longest = thermometer.model->longest_step(sample, in_cgs))
      gas.limit_step(*longest / scales.time_in_cgs);
    const auto [lost, rate] = gas.cool_to(step, end / unit, at_once);
    gas.add(*radiated, gas.get(*luminosity) * (gas.dt() - gas.last_step() / 2) + gas.mass() * lost);
    gas.set(*luminosity, gas.mass() * rate);
  }

  void operator()(GasRef& gas) const {
    const GasSample sample{scales.density_in_cgs * gas.density(),
                           chemistry ? gas.values(chemistry->smoothed_elements) : nullptr};
    if (radiated) cool(gas, sample);
    if (!hottest) return;
    const double energy = scales.energy_in_cgs * gas.energy();
    gas.set(*hottest,
            std::max(gas.get(*hottest), scales.kelvin * thermometer.model->temperature(sample, energy)));
    if (!thermometer.subgrid_density) return;
    const Subgrid subgrid =
        thermometer.model->subgrid(sample, energy, scales.energy_in_cgs * gas.entropy_floor());
    gas.set(*thermometer.subgrid_temperature, scales.kelvin * subgrid.temperature);
    gas.set(*thermometer.subgrid_density, subgrid.density / scales.density_in_cgs);
  }
};

void add_temperatures(const Context& context, const CoolingSource& source) {
  const auto compute = [source](const Sighting& gas, Columns& values) {
    std::array<float, HydroSettings::smoothed_count> fractions{};
    for (std::size_t k = 0; source.chemistry && k < fractions.size(); ++k)
      fractions.at(k) = static_cast<float>(gas.get(source.chemistry->smoothed_elements, k));
    const Scales& scales = source.scales;
    const double energy = std::max(scales.energy_in_cgs * gas.energy, std::numeric_limits<double>::min());
    values[0] = scales.kelvin * source.thermometer.model->temperature(
                                    {scales.density_in_cgs * gas.density, fractions.data()}, energy);
  };
  context.plan.schema.add({.name = "Temperatures",
                           .meaning = "Temperatures",
                           .dimension = dimensions::temperature,
                           .physical = true,
                           .compute = compute,
                           .is_stored = false});
}

// A particle stores the start of its step, and so also the rate at which it radiates from then on.
void add_radiation_fields(const Context& context, CoolingSource& source) {
  const FieldId owed = context.plan.count_owed_time();
  const FieldId luminosity = context.add({.name = "CoolingLuminosities",
                                          .meaning = "",
                                          .dimension = {1, 2, -3},
                                          .output = false,
                                          .on_split = OnSplit::half});
  const auto radiated = static_cast<FieldId>(context.plan.schema.fields().size());
  source.luminosity = luminosity;
  source.radiated =
      context.add({.name = "RadiatedEnergies",
                   .meaning = "The energy lost to cooling, less that gained from radiation",
                   .dimension = dimensions::energy,
                   .on_split = OnSplit::half,
                   .compute = [=](const Sighting& gas, Columns& values) {
                     values[0] = gas.get(radiated) + gas.get(luminosity) * (gas.elapsed + gas.get(owed));
                   }});
}

}  // namespace

std::vector<KeyInfo> table_cooling_keys(const char* meaning_of_path) {
  return {{"dir_name", required, meaning_of_path, {}, Restart::may_change},
          {"H_reion_z", required, "The redshift at which hydrogen is reionised", Limits::above(-1)},
          {"H_reion_eV_p_H", required, "The heat of that, in eV for each proton mass", non_negative},
          {"He_reion_z_centre", required, "The redshift at which helium is reionised fastest"},
          {"He_reion_z_sigma", required, "The width of that Gaussian", positive},
          {"He_reion_eV_p_H", required, "Its heat", non_negative},
          {"S_over_Si_in_solar", "1", "The ratio of sulphur to silicon, over the Sun's", non_negative},
          {"Ca_over_Si_in_solar", "1", "Likewise for calcium", non_negative}};
}

CoolingKind choose_cooling(const Context& context) {
  using enum CoolingKind;
  Parameters& parameters = context.parameters;
  if (!context.switches.cooling && !context.switches.temperature) return none;
  if (parameters.has(cooling_model_key))
    return static_cast<CoolingKind>(
        1 + parameters.choice(cooling_model_key, {cooling_sections.begin() + 1, cooling_sections.end()}));
  const Setting* threshold = parameters.given("EAGLEStarFormation:SF_threshold");
  if (context.switches.star_formation && threshold != nullptr &&
      lower(unquote(threshold->value)) == "subgrid")
    return ps2020;

  std::vector<CoolingKind> described, at_hand;
  for (const CoolingKind kind : {lambda, wiersma, ps2020}) {
    if (parameters.has_section(section_of(kind))) described.push_back(kind);
    const Setting* path = parameters.given(fmt::format("{}:dir_name", section_of(kind)));
    if (std::error_code absent; path != nullptr && std::filesystem::exists(unquote(path->value), absent))
      at_hand.push_back(kind);
  }
  if (described.empty() && !context.switches.cooling) return none;
  if (described.empty()) {
    throw InputError(
        "--cooling needs one of the sections LambdaCooling, EAGLECooling and PS2020Cooling. Starling does "
        "not "
        "have the others, such as GrackleCooling.");
  }
  if (described.size() == 1) return described[0];
  if (at_hand.empty() && described[0] == lambda && !context.switches.has_stellar()) at_hand.push_back(lambda);
  if (at_hand.size() != 1) {
    throw InputError(
        "The parameter file has several cooling sections, and the tables of {} of them exist. Name one in "
        "{}.",
        at_hand.empty() ? "none" : "two", cooling_model_key.name());
  }
  context.warnings.push_back(
      fmt::format("Of the file's cooling sections, the run uses {}. {} chooses another.",
                  section_of(at_hand[0]), cooling_model_key.name()));
  return at_hand[0];
}

Thermometer add_cooling(const Context& context, CoolingKind kind, const std::optional<Chemistry>& chemistry) {
  const bool cools = context.switches.cooling, has_tables = kind >= CoolingKind::wiersma;
  if (has_tables && cools && context.run.hydro->min_energy == 0)
    context.parameters.refuse("SPH:minimal_temperature",
                              "Cooling from tables needs it above 0, such as 100.");
  if (kind != CoolingKind::none) {
    // The choice may rest on which files exist, and a restart must make the same.
    context.parameters.text(cooling_model_key, section_of(kind));
    context.run.models["Cooling"] =
        std::array{"", "Constant Lambda", "EAGLE", "PS2020"}.at(static_cast<std::size_t>(kind));
  }
  const std::shared_ptr<CoolingModel> model = !has_tables ? make_lambda_cooling(context, cools)
                                              : kind == CoolingKind::wiersma ? make_wiersma_cooling(context)
                                                                             : make_ps2020_cooling(context);
  context.plan.prepare([model](const Moment& moment) { model->move_to(moment.redshift()); });

  CoolingSource source{context.scales, {model}, chemistry};
  add_temperatures(context, source);
  if (cools) add_radiation_fields(context, source);
  if (chemistry) {
    source.hottest = context.add({.name = "MaximalTemperatures",
                                  .meaning = "The highest temperature that the gas has had",
                                  .dimension = dimensions::temperature,
                                  .species = context.baryons(),
                                  .stellar_type = Type::star});
  }
  if (kind == CoolingKind::ps2020) {
    source.thermometer.subgrid_temperature = context.add(
        {.name = "SubgridTemperatures",
         .meaning = "Near the entropy floor, those of thermal equilibrium at the particle's pressure",
         .dimension = dimensions::temperature});
    source.thermometer.subgrid_density =
        context.add({.name = "SubgridPhysicalDensities",
                     .meaning = "The densities that go with the subgrid temperatures",
                     .dimension = dimensions::density});
  }
  if (has_tables && cools && context.run.cosmology) {
    source.reionisation = Reionisation::read(context.section(section_of(kind)));
    add_hydrogen_reionisation(context, source.reionisation, kind == CoolingKind::ps2020);
  }

  engine::Access access{.name = "cooling", .reads = chemistry ? chemistry->all() : std::vector<FieldId>{}};
  for (const auto& field : {source.radiated, source.luminosity, source.hottest,
                            source.thermometer.subgrid_temperature, source.thermometer.subgrid_density}) {
    if (field) access.writes.push_back(*field);
  }
  context.plan.for_active(std::move(access), source, /*acts_at_start=*/true);
  return source.thermometer;
}

}  // namespace starling::galaxies
