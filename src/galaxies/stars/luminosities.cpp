// The stars' light in GAMA's bands, for snapshots, from tables by metallicity and age (Trayford et al. 2015).
#include <cmath>
#include <filesystem>
#include <numbers>
#include <sstream>

#include "base/error.hpp"
#include "galaxies/parts.hpp"
#include "galaxies/tables.hpp"

namespace starling::galaxies {
namespace {

const Key photometry_key("Stars:luminosity_filename", optional,
                         "The folder of the tables for the stars' `Luminosities`", {}, Restart::may_change);

constexpr std::array<std::string_view, column_count> band_names{
    "GAMA_u", "GAMA_g", "GAMA_r", "GAMA_i", "GAMA_z", "GAMA_Y", "GAMA_J", "GAMA_H", "GAMA_K"};

double finite_log(double value) { return std::log10(std::max(value, 1e-38)); }

/// All are logarithms.
struct Band {
  Axis metallicities, ages;
  std::vector<double> luminosities;

  static Band read(const std::filesystem::path& path) {
    const std::string text = read_text(path, "table of luminosities");
    std::vector<double> metallicities, ages, luminosities;
    bool is_grid = true;
    for (const std::string_view line : lines_of(text)) {
      if (trim(line).empty() || trim(line).starts_with('#')) continue;
      double metallicity = 0, age = 0, luminosity = 0;
      if (!(std::istringstream(std::string(line)) >> metallicity >> age >> luminosity))
        throw InputError("{} has the line `{}`, which is not three numbers.", path.string(), excerpt(line));
      if (metallicities.empty() || metallicities.back() != finite_log(metallicity))
        metallicities.push_back(finite_log(metallicity));
      if (metallicities.size() == 1) ages.push_back(finite_log(age));
      is_grid = is_grid && ages[luminosities.size() % ages.size()] == finite_log(age);
      luminosities.push_back(finite_log(luminosity));
    }
    if (!is_grid || luminosities.size() != metallicities.size() * ages.size())
      throw InputError("{} must have the same ages at each metallicity.", path.string());
    return {{metallicities, path.string() + ", in its metallicities,"},
            {ages, path.string() + ", in its ages,"},
            luminosities};
  }

  [[nodiscard]] double at(double metallicity, double age) const {
    const Place row = metallicities.find(metallicity), column = ages.find(age);
    const auto in_row = [&](std::size_t i) {
      return std::lerp(luminosities[i * ages.size() + column.index],
                       luminosities[i * ages.size() + column.index + 1], column.share);
    };
    return std::pow(10, std::lerp(in_row(row.index), in_row(row.index + 1), row.share));
  }
};

}  // namespace

void add_luminosities(const Context& context, const Chemistry& chemistry, const StarFields& stars) {
  if (!context.parameters.has(photometry_key)) return;
  const std::filesystem::path folder = context.parameters.text(photometry_key);
  if (std::error_code absent; !std::filesystem::exists(folder, absent)) {
    context.warnings.push_back(fmt::format("{} is {}, which does not exist. Snapshots get no Luminosities.",
                                           photometry_key.name(), folder.string()));
    return;
  }
  const auto bands = std::make_shared<std::vector<Band>>();
  try {
    for (const std::string_view band : band_names)
      bands->push_back(Band::read(folder / "GAMA" / band.substr(band.size() - 1)));
  } catch (const InputError& error) {
    context.parameters.refuse(photometry_key, error.what());
  }

  // The tables give solar luminosities per hertz, for each solar mass. The result is the flux at 10 pc over
  // that of AB magnitude 0.
  constexpr double distance = 0.1 * constants::parsec.in_cgs, zero_point = 3631e-26,
                   solar_luminosity = 3.828e26;
  const double unit = solar_luminosity /
                      (4 * std::numbers::pi * distance * distance * zero_point * context.scales.solar_mass),
               gyr = 1e9 * context.scales.year;
  const auto compute = [=](const Sighting& star, Columns& values) {
    const double metallicity = finite_log(star.get(chemistry.smoothed_metals));
    const double age = finite_log((star.time - star.get(stars.birth_time)) / gyr);
    for (std::size_t k = 0; k < values.size(); ++k)
      values.at(k) = unit * star.get(stars.initial_mass) * (*bands)[k].at(metallicity, age);
  };
  std::ignore = context.add_to(
      Type::star,
      {.name = "Luminosities",
       .meaning = "Without dust and in the rest frame. The absolute AB magnitude is -2.5 log10 of them",
       .form = Form::columns,
       .column_names = band_names,
       .compute = compute,
       .is_stored = false});
}

}  // namespace starling::galaxies
