// The planetary materials by their IDs and keys, and the equation of state that chooses among them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/error.hpp"
#include "physics/eos/planetary/materials.hpp"

namespace starling::eos {
namespace {

using Model = decltype(Material::model);
using Path = std::filesystem::path;

struct CatalogueEntry {
  int id;
  std::string name;
  std::string_view file_kind;  ///< Empty if it needs no file.
  std::function<Model(const Path&)> load;

  [[nodiscard]] std::string switch_name() const { return "planetary_use_" + name; }
  [[nodiscard]] std::string file_name() const { return fmt::format("planetary_{}_{}_file", name, file_kind); }
};

/// Integrates du = P / rho d ln rho by the midpoint rule, from the reference density on.
Tillotson with_cold_curve(Tillotson material) {
  const std::array alone{Material{0, material}};
  const auto slope = [&](double steps, double energy) {
    const Sample sample{static_cast<float>(material.density * std::exp(steps * Tillotson::cold_step)),
                        static_cast<float>(energy)};
    State state{};
    evaluate_materials(alone, {}, {&sample, 1}, {&state, 1}, Detail::for_forces);
    return double{state.pressure_over_density} * Tillotson::cold_step;
  };
  constexpr int steps = 1280;
  double energy = 0;
  for (int step = 0; step <= steps; ++step) {
    material.cold_energies.push_back(static_cast<float>(energy));
    energy += slope(step + 0.5, energy + 0.5 * slope(step, energy));
  }
  return material;
}

std::vector<CatalogueEntry> make_catalogue() {
  std::vector<CatalogueEntry> all{{0, "idg_def", "", [](const Path&) { return IdealMaterial{}; }}};
  const auto tillotson = [&](int id, const char* name, const Tillotson& constants) {
    all.push_back({id, name, "", [=](const Path&) { return with_cold_curve(constants); }});
  };
  const auto uniform = [&](int id, const char* name, float bulk_modulus) {
    all.push_back({id, name, "table", [=](const Path& path) {
                     UniformTable table = read_uniform_table(path, 20230710);
                     table.bulk_modulus = bulk_modulus;
                     return table;
                   }});
  };
  const auto sesame = [&](int id, int version, std::initializer_list<std::string> names) {
    for (const std::string& name : names)
      all.push_back(
          {id++, name, "table", [=](const Path& path) { return read_sesame_table(path, version); }});
  };

  // clang-format off
  //                             rho_0 a    b     A        B         u_0     u_iv    u_cv    alpha beta eta_min eta_zero P_min C_V
  tillotson(100, "Til_iron",    {7800, 0.5, 1.5,  1.28e11, 1.05e11,  9.5e6,  2.4e6,  8.67e6, 5,    5,   0,      0,       0.01, 449});
  tillotson(101, "Til_granite", {2680, 0.5, 1.3,  1.8e10,  1.8e10,   1.6e7,  3.5e6,  1.8e7,  5,    5,   0,      0,       0.01, 790});
  tillotson(102, "Til_water",   {998,  0.7, 0.15, 2.18e9,  1.325e10, 7e6,    4.19e5, 2.69e6, 10,   5,   0.925,  0.875,   0.01, 4186});
  tillotson(103, "Til_basalt",  {2700, 0.5, 1.5,  2.67e10, 2.67e10,  4.87e8, 4.72e6, 1.82e7, 5,    5,   0,      0,       0.01, 790});
  tillotson(104, "Til_ice",     {1293, 0.3, 0.1,  1.07e10, 6.5e10,   1e7,    7.73e5, 3.04e6, 10,   5,   0.925,  0.875,   0,    2093});
  // clang-format on
  uniform(200, "HM80_HHe", 0);
  uniform(201, "HM80_ice", 2.0e9F);
  uniform(202, "HM80_rock", 3.49e10F);
  sesame(300, 20220714, {"SESAME_iron", "SESAME_basalt", "SESAME_water", "SS08_water", "AQUA"});
  sesame(305, 20220905, {"CMS19_H", "CMS19_He", "CD21_HHe"});
  sesame(400, 20220714, {"ANEOS_forsterite", "ANEOS_iron", "ANEOS_Fe85Si15"});
  for (int n = 0; n < 10; ++n) {
    all.push_back({190 + n, fmt::format("Til_custom_{}", n), "param",
                   [](const Path& path) { return with_cold_curve(read_tillotson(path)); }});
    sesame(900 + n, 0, {fmt::format("custom_{}", n)});
  }
  return all;
}

const std::vector<CatalogueEntry>& catalogue() {
  static const std::vector<CatalogueEntry> all = make_catalogue();
  return all;
}

KeySection describe_eos() {
  KeySection section{
      .note =
          "With `-s`. `planetary_use_NAME: 1` enables a [planetary material](planets.md#materials). Its file "
          "is `planetary_NAME_table_file` or `planetary_NAME_param_file`, which may change on a restart."};
  for (const CatalogueEntry& entry : catalogue()) {
    section.keys.push_back({entry.switch_name(), "0", ""});
    if (!entry.file_kind.empty())
      section.keys.push_back({entry.file_name(), required, "", {}, Restart::may_change});
  }
  return section;
}
const Section eos_section("EoS", describe_eos);
const Key fixed_entropy_key("EoS:planetary_fixed_entropy", "0",
                            "Hold each particle at the `Entropies` of the initial conditions, to [settle a "
                            "planet](planets.md#settling)");

bool is_enabled(Parameters& parameters, const CatalogueEntry& entry) {
  const std::string key = "EoS:" + entry.switch_name();
  return parameters.has(key) && parameters.flag(key);
}

bool enables_a_material(Parameters& parameters) {
  return std::ranges::any_of(catalogue(),
                             [&](const CatalogueEntry& entry) { return is_enabled(parameters, entry); });
}

Material load(Parameters& parameters, const CatalogueEntry& entry) {
  if (entry.file_kind.empty()) return {entry.id, entry.load({})};
  const std::string key = "EoS:" + entry.file_name();
  if (!parameters.has(key))
    parameters.refuse(key,
                      fmt::format("Material {} ({}) is enabled, and needs that file.", entry.id, entry.name));
  const Path path = parameters.text(key);
  try {
    return {entry.id, entry.load(path)};
  } catch (const InputError& error) {
    parameters.refuse(key, fmt::format("{} Material {} ({}) needs a whole file of its own.{}", error.what(),
                                       entry.id, entry.name,
                                       entry.name.find("custom") == std::string::npos
                                           ? " The package woma has one, in its folder data."
                                           : ""));
  }
}

struct PlanetaryMatter {
  std::shared_ptr<const std::vector<Material>> materials;
  Conversions conversions;

  static PlanetaryMatter read(Parameters& parameters, const Units& units, float gamma) {
    constexpr Units si{.mass = 1e3, .length = 1e2};
    const double entropy = units.to(si, dimensions::specific_entropy);
    const Conversions conversions{gamma,
                                  parameters.flag(fixed_entropy_key),
                                  units.to(si, {1, -3}),
                                  units.to(si, dimensions::specific_energy),
                                  entropy,
                                  units.temperature,
                                  entropy};
    std::vector<Material> materials;
    for (const CatalogueEntry& entry : catalogue()) {
      if (is_enabled(parameters, entry)) materials.push_back(load(parameters, entry));
    }
    if (materials.empty())
      parameters.refuse("SPH:equation_of_state",
                        "Enable its materials, with keys such as EoS:planetary_use_Til_iron.");
    return {std::make_shared<std::vector<Material>>(std::move(materials)), conversions};
  }

  [[nodiscard]] Traits traits() const {
    return {.title = "Planetary", .has_materials = true, .holds_energy = conversions.fixes_entropy};
  }

  [[nodiscard]] PlanetaryMatter in(const WorkingUnits& units, int dimension) const {
    PlanetaryMatter scaled = *this;
    scaled.conversions.density *= scaled.conversions.user_density = units.density(dimension);
    scaled.conversions.energy *= scaled.conversions.user_energy = units.specific_energy();
    scaled.conversions.entropy *= units.specific_energy();
    return scaled;
  }

  void evaluate(std::span<const Sample> samples, std::span<State> states, Detail detail) const {
    evaluate_materials(*materials, conversions, samples, states, detail);
  }

  /// Why no particle can be of this material, if so.
  [[nodiscard]] std::string fault_of(double id) const {
    if (const auto used = std::ranges::find(*materials, id, [](const Material& m) -> double { return m.id; });
        used != materials->end()) {
      const auto* table = std::get_if<SesameTable>(&used->model);
      const bool lacks_entropy = conversions.fixes_entropy && (table == nullptr || !table->has_entropies);
      return lacks_entropy
                 ? "That material has no table of entropies, which EoS:planetary_fixed_entropy needs."
                 : "";
    }
    const auto known =
        std::ranges::find(catalogue(), id, [](const CatalogueEntry& entry) -> double { return entry.id; });
    if (known != catalogue().end())
      return fmt::format("That is {}. Set EoS:{} to 1.", known->name, known->switch_name());
    if (id == 1 || id == 2)
      return "That is one of WoMa's gases, N2 and CO2. Starling's ideal gas is material 0, with "
             "SPH:adiabatic_index.";
    if (id >= 500 && id <= 503) return "That is one of WoMa's mixed materials, which Starling does not have.";
    return "No material has that ID. The manual's page on planets lists them.";
  }

  [[nodiscard]] Places declare_fields(Schema& schema) const {
    const auto place_of = [&](Field field) {
      return schema[schema.add(std::move(field))].place[GasParticle::species];
    };
    std::string meaning = "Each selects an equation of state";
    for (const Material& material : *materials)
      meaning += fmt::format("; {} is {}", material.id,
                             std::ranges::find(catalogue(), material.id, &CatalogueEntry::id)->name);
    Places places{place_of({.name = "MaterialIDs",
                            .meaning = meaning,
                            .physical = true,
                            .is_integer = true,
                            .input = Input::always,
                            .other_name = "MaterialID",
                            .fault_of = [*this](double id) { return fault_of(id); }})};
    if (conversions.fixes_entropy) {
      places.entropy = place_of(
          {.name = "Entropies",
           .meaning = "",
           .dimension = dimensions::specific_entropy,
           .input = Input::always,
           .other_name = "Entropy",
           .fault_of = [](double s) { return s > 0 ? "" : "EoS:planetary_fixed_entropy needs it positive."; },
           .output = false});
    }
    return places;
  }
};

}  // namespace

extern constexpr Kind planetary{.name = "planetary",
                                .scheme = "planetary",
                                .is_asked_for = enables_a_material,
                                .read = Modelled<PlanetaryMatter>::read};

}  // namespace starling::eos
