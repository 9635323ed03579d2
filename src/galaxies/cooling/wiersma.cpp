// The net cooling rates of Wiersma, Schaye & Smith (2009), element by element, with a file for each redshift.
#include <limits>

#include "base/error.hpp"
#include "galaxies/cooling/rates.hpp"

namespace starling::galaxies {
namespace {

KeySection describe_wiersma() {
  return {.note =
              "With `-C` or `--temperature`: [cooling](galaxies.md#cooling) from the tables of Wiersma et "
              "al. (2009).",
          .keys = table_cooling_keys("The folder of the tables")};
}
const Section wiersma_section("EAGLECooling", describe_wiersma);

Axis read_redshifts(const std::filesystem::path& path) {
  const std::string text = read_text(path, "list of redshifts");
  std::vector<double> numbers;
  for (const std::string_view line : lines_of(text)) {
    if (trim(line).empty()) continue;
    const std::optional<double> number = to_number(trim(line));
    if (!number) throw InputError("{} has the line `{}`, which is no number.", path.string(), excerpt(line));
    numbers.push_back(*number);
  }
  if (numbers.empty() || numbers[0] != static_cast<double>(numbers.size() - 1))
    throw InputError("{} must give the number of redshifts, and then that many.", path.string());
  return {{numbers.begin() + 1, numbers.end()}, path.string()};
}

class WiersmaCooling final : public CoolingModel {
 public:
  WiersmaCooling(const Context& context, const SectionKeys& keys, std::filesystem::path folder)
      : folder_(std::move(folder)),
        redshifts_(read_redshifts(folder_ / "redshifts.dat")),
        reionisation_(keys.real("H_reion_z")) {
    const TableFile file(path_of(0));
    axes_ = read_axes(file);
    const std::vector solar =
        file.read_logarithms("Header/Abundances/Solar_mass_fractions", {2 + table_metals.size()});
    for (std::size_t k = 0; k < table_metals.size(); ++k) {
      const bool follows_silicon = table_metals.at(k) == silicon;
      per_solar_.at(k) =
          static_cast<float>(std::pow(10, -solar[follows_silicon ? std::size_t{silicon} : k + 2]));
    }
    per_solar_[sulphur_among_metals] *= static_cast<float>(keys.real("S_over_Si_in_solar"));
    per_solar_[calcium_among_metals] *= static_cast<float>(keys.real("Ca_over_Si_in_solar"));

    // Every file that the run will need is read once now, so that none can stop it later.
    const TimeSettings& time = context.run.time;
    const double first = context.run.cosmology ? 1 / time.begin - 1 : 0,
                 last = context.run.cosmology ? 1 / time.end - 1 : 0;
    move_to(first);
    for (std::size_t k = redshifts_.size(); k-- > 0;) {
      if (redshifts_[k] < first && redshifts_[k] > last) move_to(redshifts_[k]);
    }
    if (reionisation_ < first && reionisation_ > last) move_to(reionisation_);
    move_to(last);
  }

  void move_to(double redshift) override {
    redshift_ = redshift;
    lacks_compton_ = redshift > std::min(reionisation_, redshifts_.back());
    const Place special{redshifts_.size() + (redshift > reionisation_ ? 1 : 0), 0};
    slabs_.move_to(lacks_compton_ ? special : redshifts_.find(redshift),
                   [this](std::size_t k) { return load(k); });
  }

  [[nodiscard]] double temperature(const GasSample& gas, double energy) const override {
    return std::pow(10, log_temperature(at(locate(gas), &Slab::temperatures, axes_.energies.size()), energy));
  }

  [[nodiscard]] Result cool(const GasSample& gas, const Step& step, double heat) const override {
    const Where where = locate(gas);
    const std::size_t count = axes_.temperatures.size();
    const Corners temperatures = at(where, &Slab::temperatures, axes_.energies.size());
    const Corners primordial = at(where, &Slab::primordial, 2 * count);
    const Corners of_metals = slabs_.corners(&Slab::metals).along(where.density, count * channels);
    Channels abundances{}, solar_electrons{};
    for (std::size_t k = 0; k < table_metals.size(); ++k)
      abundances[k] = gas.fractions[table_metals[k]] * per_solar_[k];
    solar_electrons[table_metals.size()] = 1;

    const double to_energy = where.atoms * where.atoms / gas.density * step.dt;
    return {integrate_cooling(step, [&](double energy) {
      const double log_t = log_temperature(temperatures, energy);
      const Place place = axes_.temperatures.find(log_t);
      const double electrons = primordial.interpolate(place, 2, 1);
      const auto [by_metals, in_the_sun] =
          sum_channels(of_metals.along(place, channels), abundances, solar_electrons, false);
      double rate = rate_unit * (primordial.interpolate(place, 2) +
                                 (in_the_sun > 0 ? by_metals * electrons / in_the_sun : 0));
      if (lacks_compton_) rate += compton_rate(redshift_, std::pow(10, log_t), electrons, where.atoms);
      return heat - rate * to_energy;
    })};
  }

 private:
  static constexpr std::size_t channels = 16;
  using Channels = std::array<float, channels>;

  /// All but the helium fractions are logarithms.
  struct Axes {
    Axis helium_fractions, densities, temperatures, energies;

    friend bool operator==(const Axes&, const Axes&) = default;
  };

  /// The last axis varies fastest.
  struct Slab {
    std::vector<float> temperatures;  ///< log T by helium, density and energy.
    std::vector<float> primordial;    ///< The rate and the electrons, by helium, density and temperature.
    std::vector<float> metals;  ///< Their rates, then the electrons of solar gas, by density and temperature.
  };

  struct Where {
    double atoms;
    Place helium_fraction, density;
  };

  static Axes read_axes(const TableFile& file) {
    return {file.axis("Metal_free/Helium_mass_fraction_bins"), file.log_axis("Solar/Hydrogen_density_bins"),
            file.log_axis("Solar/Temperature_bins"),
            file.log_axis("Metal_free/Temperature/Energy_density_bins")};
  }

  /// After the listed redshifts come the files for beyond the list, and for before reionisation.
  [[nodiscard]] std::filesystem::path path_of(std::size_t k) const {
    if (k < redshifts_.size()) return folder_ / fmt::format("z_{:.3f}.hdf5", redshifts_[k]);
    return folder_ / (k == redshifts_.size() ? "z_8.989nocompton.hdf5" : "z_photodis.hdf5");
  }

  [[nodiscard]] Slab load(std::size_t k) const {
    const TableFile file(path_of(k));
    if (read_axes(file) != axes_)
      throw InputError("{} has other axes than {}.", file.name(), path_of(0).string());
    const std::uint64_t fractions = axes_.helium_fractions.size(), densities = axes_.densities.size();
    const std::uint64_t temperatures = axes_.temperatures.size(), energies = axes_.energies.size();

    // In the file, the density varies fastest.
    const auto put = [&](const std::vector<double>& values, std::size_t length, double unit,
                         std::vector<float>& table, std::size_t stride, std::size_t channel) {
      table.resize(values.size() * stride);
      for (std::size_t i = 0; i < values.size(); ++i) {
        const std::size_t node =
            (i / (densities * length) * densities + i % densities) * length + i / densities % length;
        table[node * stride + channel] =
            std::abs(values[i] / unit) > 1e-25 ? static_cast<float>(values[i] / unit) : 0;
      }
    };
    Slab slab;
    put(file.read_logarithms("Metal_free/Temperature/Temperature", {fractions, energies, densities}),
        energies, 1, slab.temperatures, 1, 0);
    const TableFile::Shape primordial{fractions, temperatures, densities}, solar{temperatures, densities};
    put(file.read("Metal_free/Net_Cooling", primordial), temperatures, rate_unit, slab.primordial, 2, 0);
    put(file.read("Metal_free/Electron_density_over_n_h", primordial), temperatures, 1, slab.primordial, 2,
        1);
    std::size_t channel = 0;
    for (const std::string metal :
         {"Carbon", "Nitrogen", "Oxygen", "Neon", "Magnesium", "Silicon", "Sulphur", "Calcium", "Iron"})
      put(file.read(metal + "/Net_Cooling", solar), temperatures, rate_unit, slab.metals, channels,
          channel++);
    put(file.read("Solar/Electron_density_over_n_h", solar), temperatures, 1, slab.metals, channels, channel);
    return slab;
  }

  [[nodiscard]] Where locate(const GasSample& gas) const {
    const double atoms = hydrogen_density(gas);
    return {atoms,
            axes_.helium_fractions.find(gas.fractions[helium] /
                                        (gas.fractions[hydrogen] + gas.fractions[helium])),
            axes_.densities.find(std::log10(atoms))};
  }

  /// In a table with so many floats at each density.
  [[nodiscard]] Corners at(const Where& where, std::vector<float> Slab::* table, std::size_t length) const {
    return slabs_.corners(table)
        .along(where.helium_fraction, axes_.densities.size() * length)
        .along(where.density, length);
  }

  /// Beyond the table, the temperature goes with the energy.
  [[nodiscard]] double log_temperature(const Corners& temperatures, double energy) const {
    const double log_u = std::log10(energy);
    return temperatures.interpolate(axes_.energies.find(log_u)) + log_u -
           std::clamp(log_u, axes_.energies.front(), axes_.energies.back());
  }

  std::filesystem::path folder_;
  Axis redshifts_;
  double reionisation_;
  Axes axes_;
  std::array<float, table_metals.size()> per_solar_{};
  RedshiftPair<Slab> slabs_;
  double redshift_ = 0;
  bool lacks_compton_ = false;
};

}  // namespace

std::shared_ptr<CoolingModel> make_wiersma_cooling(const Context& context) {
  const SectionKeys keys = context.section("EAGLECooling");
  std::shared_ptr<CoolingModel> model;
  read_tables(keys, "dir_name", [&](const std::filesystem::path& folder) {
    model = std::make_shared<WiersmaCooling>(context, keys, folder);
  });
  return model;
}

}  // namespace starling::galaxies
