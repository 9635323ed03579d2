// The rates of Ploeckinger & Schaye (2020), channel by channel, and their equilibria of shielded gas.
#include <numbers>

#include "base/error.hpp"
#include "galaxies/cooling/rates.hpp"

namespace starling::galaxies {
namespace {

KeySection describe_ps2020() {
  KeySection section{.note =
                         "With `-C` or `--temperature`: [cooling](galaxies.md#cooling) from the table of "
                         "Ploeckinger & Schaye (2020).",
                     .keys = table_cooling_keys("The file of the table")};
  section.keys.push_back({"delta_logTEOS_subgrid_properties", required,
                          "Gas within so many decades of the entropy floor has subgrid values"});
  section.keys.push_back({"rapid_cooling_threshold", required,
                          "A relative change above this is made at once; negative for never"});
  return section;
}
const Section ps2020_section("PS2020Cooling", describe_ps2020);

class Ps2020Cooling final : public CoolingModel {
 public:
  Ps2020Cooling(const Context& context, const SectionKeys& keys, std::filesystem::path path)
      : path_(std::move(path)),
        gamma_(context.scales.gamma),
        least_energy_(context.run.hydro->min_energy * context.scales.energy_in_cgs),
        subgrid_margin_(std::pow(10, keys.real("delta_logTEOS_subgrid_properties"))),
        rapid_threshold_(keys.real("rapid_cooling_threshold")) {
    const TableFile file(path_);
    redshifts_ = file.axis("TableBins/RedshiftBins");
    energies_ = file.axis("TableBins/InternalEnergyBins");
    metallicities_ = file.axis("TableBins/MetallicityBins");
    densities_ = file.axis("TableBins/DensityBins");
    abundances_ = file.read("TotalAbundances", {metallicities_.size(), elements});
    mass_fractions_ = file.read("TotalMassFractions", {metallicities_.size(), elements});
    solar_metallicity_ = file.read_number("SolarMetallicity");
    const Place sun = metallicities_.find(0);
    solar_row_ = sun.index + (sun.share > 0.5 ? 1 : 0);
    if (std::abs(metallicities_[solar_row_]) > 1e-3 || solar_metallicity_ <= 0)
      throw InputError("{} must have a bin at the solar metallicity, and that must be positive.",
                       file.name());

    const std::vector masses = file.read_logarithms("ElementMasses", {elements});
    for (std::size_t k = 0; k + 1 < elements; ++k) {
      const std::size_t own = followed(k) == silicon ? std::size_t{silicon} : k;
      per_solar_.at(k) = std::pow(10, masses[0] - masses[own] - abundances_[solar_row_ * elements + own]);
    }
    per_solar_[2 + sulphur_among_metals] *= keys.real("S_over_Si_in_solar");
    per_solar_[2 + calcium_among_metals] *= keys.real("Ca_over_Si_in_solar");
    move_to(context.run.cosmology ? 1 / context.run.time.begin - 1 : 0);
  }

  void move_to(double redshift) override {
    redshift_ = redshift;
    slabs_.move_to(redshifts_.find(redshift), [this](std::size_t k) { return load(k); });
  }

  [[nodiscard]] double temperature(const GasSample& gas, double energy) const override {
    const double log_u = std::log10(energy);
    const Corners corners = at(&Slab::temperatures, metallicities_.find(log_metallicity(gas)),
                               densities_.find(std::log10(hydrogen_density(gas))), energies_.size());
    return std::pow(10, corners.interpolate(energies_.find(log_u)) + log_u -
                            std::clamp(log_u, energies_.front(), energies_.back()));
  }

  [[nodiscard]] Result cool(const GasSample& gas, const Step& step, double heat) const override {
    const double atoms = hydrogen_density(gas), to_energy = atoms * atoms / gas.density * step.dt;
    const Mixture mixture = mixture_of(gas);
    const Rates rates(*this, mixture, atoms);
    const double end =
        integrate_cooling(step, [&](double energy) { return heat + rates.net_heating(energy) * to_energy; });
    return {end, rapid_threshold_ >= 0 && std::abs(end - step.start) >= rapid_threshold_ * step.start};
  }

  // Gas near the floor that would cool is taken to be in thermal equilibrium at its pressure.
  [[nodiscard]] Subgrid subgrid(const GasSample& gas, double energy, double floor) const override {
    const Subgrid resolved{temperature(gas, energy), gas.density};
    if (energy >= subgrid_margin_ * floor) return resolved;
    const double atoms = hydrogen_density(gas), mass_per_atom = gas.density / atoms;
    const Mixture mixture = mixture_of(gas);
    if (Rates(*this, mixture, atoms).net_heating(energy) >= 0) return resolved;

    const Corners equilibria =
        slabs_.corners(&Slab::equilibria).along(mixture.metallicity, 2 * densities_.size());
    const auto at_density = [&](double log_n) {
      return Subgrid{std::pow(10, equilibria.interpolate(densities_.find(log_n), 2)),
                     mass_per_atom * std::pow(10, log_n)};
    };
    const auto tabled_pressure = [&](std::size_t i) { return equilibria.interpolate({i - 1, 1}, 2, 1); };
    const double pressure = std::log10((gamma_ - 1) * gas.density * energy);
    if (pressure > tabled_pressure(densities_.size() - 1)) return at_density(densities_.back());

    const Place own = densities_.find(std::log10(atoms));
    const bool table_holds = equilibria.interpolate(own, 2) <= std::log10(resolved.temperature) &&
                             log_metallicity(gas) <= metallicities_.back();
    double below = pressure;
    for (std::size_t i = own.index + 1; i < densities_.size(); ++i) {
      const double above =
          table_holds ? tabled_pressure(i) : solved_pressure(mixture, i, mass_per_atom, energy);
      if (above >= pressure)
        return at_density(std::lerp(densities_[i - 1], densities_[i],
                                    above > below ? (pressure - below) / (above - below) : 1));
      below = above;
    }
    return at_density(densities_.back());
  }

 private:
  // A node has the channels of cooling, then those of heating, then the electrons. Each part starts with the
  // elements, of which the last stands for all other atoms. The file's channels of totals are left out.
  static constexpr std::size_t elements = 12, cooling_count = 20, heating_count = 22, electron_count = 11,
                               compton_channel = 18;
  static constexpr std::size_t channels = 64, first_heating = cooling_count,
                               first_electron = first_heating + heating_count;
  using Channels = std::array<float, channels>;

  /// Logarithms, by metallicity and density.
  struct Slab {
    std::vector<float> rates, temperatures;  ///< And then by energy.
    std::vector<float> equilibria;           ///< The temperature and the pressure.
  };

  struct Mixture {
    Place metallicity;
    Channels net{}, electrons{};  ///< The weights of the channels.
  };

  /// Of one mixture at one density.
  class Rates {
   public:
    Rates(const Ps2020Cooling& table, const Mixture& mixture, double atoms)
        : table_(table),
          mixture_(mixture),
          atoms_(atoms),
          density_(table.densities_.find(std::log10(atoms))),
          rates_(table.at(&Slab::rates, mixture.metallicity, density_, table.energies_.size() * channels)),
          temperatures_(
              table.at(&Slab::temperatures, mixture.metallicity, density_, table.energies_.size())) {}

    [[nodiscard]] double net_heating(double energy) const {
      const Place place = table_.energies_.find(std::log10(energy));
      const auto [net, electrons] =
          sum_channels(rates_.along(place, channels), mixture_.net, mixture_.electrons, true);
      return rate_unit * net - compton_rate(table_.redshift_, std::pow(10, temperatures_.interpolate(place)),
                                            electrons, atoms_);
    }

   private:
    const Ps2020Cooling& table_;
    const Mixture& mixture_;
    double atoms_;
    Place density_;
    Corners rates_, temperatures_;
  };

  static Constituent followed(std::size_t element) {
    return element < 2 ? static_cast<Constituent>(element) : table_metals.at(element - 2);
  }

  [[nodiscard]] Corners at(std::vector<float> Slab::* table, const Place& metallicity, const Place& density,
                           std::size_t length) const {
    return slabs_.corners(table).along(metallicity, densities_.size() * length).along(density, length);
  }

  [[nodiscard]] double log_metallicity(const GasSample& gas) const {
    return std::log10(std::max(gas.fractions[metals] / solar_metallicity_, 1e-38));
  }

  /// Each element counts by its abundance over the one that the table has at this metallicity.
  [[nodiscard]] Mixture mixture_of(const GasSample& gas) const {
    Mixture mixture{metallicities_.find(log_metallicity(gas))};
    std::fill_n(&mixture.net[elements], cooling_count - elements, -1.0F);
    std::fill_n(&mixture.net[first_heating + elements], heating_count - elements, 1.0F);
    mixture.net[compton_channel] = 0;
    const auto [row, share] = mixture.metallicity;
    const double per_hydrogen = gas.density / (constants::proton_mass.in_cgs * hydrogen_density(gas));
    for (std::size_t k = 0; k < (row > 0 ? elements : 2); ++k) {
      const double own = k + 1 < elements ? gas.fractions[followed(k)] * per_hydrogen * per_solar_[k]
                                          : gas.fractions[metals] / solar_metallicity_;
      const double tabled =
          std::lerp(abundances_[row * elements + k], abundances_[(row + 1) * elements + k], share) -
          abundances_[solar_row_ * elements + k];
      const auto weight =
          static_cast<float>(own) * std::exp(-std::numbers::ln10_v<float> * static_cast<float>(tabled));
      mixture.net[k] = -weight;
      mixture.net[first_heating + k] = weight;
      if (k < electron_count) mixture.electrons[first_electron + k] = weight;
    }
    return mixture;
  }

  /// The logarithm of the pressure at which heating and cooling balance at one of the table's densities.
  [[nodiscard]] double solved_pressure(const Mixture& mixture, std::size_t density, double mass_per_atom,
                                       double energy) const {
    const double atoms = std::pow(10, densities_[density]);
    const Rates rates(*this, mixture, atoms);
    if (rates.net_heating(energy) > 0) energy *= 10;
    double rate = rates.net_heating(energy);
    while (rate < 0 && energy > least_energy_) {
      const double hotter = std::exchange(rate, rates.net_heating(energy /= 2));
      if (rate >= 0) energy *= 1 + rate / (rate - hotter);
    }
    return std::log10((gamma_ - 1) * atoms * mass_per_atom * std::max(energy, least_energy_));
  }

  [[nodiscard]] Slab load(std::size_t redshift) const {
    const TableFile file(path_);
    const std::uint64_t columns = metallicities_.size() * densities_.size(), length = energies_.size();
    Slab slab{std::vector<float>(columns * length * channels), std::vector<float>(columns * length), {}};
    TableFile::Shape shape{redshifts_.size(), length, metallicities_.size(), densities_.size()};
    const auto node_of = [&](std::size_t i) { return i % columns * length + i / columns; };
    for (std::size_t i = 0; const double value : file.read("Udep/T_from_U", shape, redshift))
      slab.temperatures[node_of(i++)] = static_cast<float>(value);

    shape.push_back(0);
    const auto put = [&](const char* name, std::size_t in_file, std::size_t first, std::size_t count,
                         double unit) {
      constexpr double negligible = -25;
      shape.back() = in_file;
      const std::vector values = file.read(name, shape, redshift);
      for (std::size_t i = 0; i < columns * length; ++i) {
        for (std::size_t k = 0; k < count; ++k)
          slab.rates[node_of(i) * channels + first + k] =
              static_cast<float>(std::max(values[i * in_file + k] - unit, negligible));
      }
    };
    put("Udep/Cooling", cooling_count + 2, 0, cooling_count, std::log10(rate_unit));
    put("Udep/Heating", heating_count + 2, first_heating, heating_count, std::log10(rate_unit));
    put(file.has("Udep/ElectronFractions") ? "Udep/ElectronFractions" : "Udep/ElectronFractionsVol",
        electron_count + 3, first_electron, electron_count, 0);

    shape = {redshifts_.size(), metallicities_.size(), densities_.size()};
    const std::vector temperatures = file.read("ThermEq/Temperature", shape, redshift),
                      masses = file.read("ThermEq/MeanParticleMass", shape, redshift);
    for (std::size_t i = 0; i < columns; ++i) {
      if (masses[i] <= 0)
        throw InputError("{}: ThermEq/MeanParticleMass has a value that is not positive.", file.name());
      const double atoms =
          densities_[i % densities_.size()] - mass_fractions_[i / densities_.size() * elements];
      slab.equilibria.push_back(static_cast<float>(temperatures[i]));
      slab.equilibria.push_back(
          static_cast<float>(atoms + temperatures[i] + std::log10(constants::boltzmann.in_cgs / masses[i])));
    }
    return slab;
  }

  std::filesystem::path path_;
  double gamma_, least_energy_, subgrid_margin_, rapid_threshold_;
  Axis redshifts_, energies_, metallicities_, densities_;  ///< All but the first are logarithms.
  std::vector<double> abundances_, mass_fractions_;        ///< Logarithms, by metallicity and element.
  double solar_metallicity_ = 0;
  std::size_t solar_row_ = 0;
  std::array<double, elements - 1> per_solar_{};
  RedshiftPair<Slab> slabs_;
  double redshift_ = 0;
};

}  // namespace

std::shared_ptr<CoolingModel> make_ps2020_cooling(const Context& context) {
  const SectionKeys keys = context.section("PS2020Cooling");
  std::shared_ptr<CoolingModel> model;
  read_tables(keys, "dir_name", [&](const std::filesystem::path& path) {
    model = std::make_shared<Ps2020Cooling>(context, keys, path);
  });
  return model;
}

}  // namespace starling::galaxies
