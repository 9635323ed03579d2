#include "galaxies/stars/population.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "base/error.hpp"

namespace starling::galaxies {
namespace {

constexpr double least_metallicity = 1e-20;

/// Stars for each unit of ln m.
double chabrier(double mass) {
  if (mass > 1) return 0.237912 * std::pow(mass, -1.3);
  const double deviation = std::log10(mass / 0.079) / 0.69;
  return 0.852464 * std::exp(-0.5 * deviation * deviation);
}

double interpolate(const Place& place, const double* values) {
  return std::lerp(values[place.index], values[place.index + 1], place.share);
}

/// The place of each element among the species of a file, and their number.
std::pair<std::array<std::size_t, column_count>, std::uint64_t> find_elements(const TableFile& file) {
  const std::vector names = file.strings("Species_names");
  std::array<std::size_t, column_count> places{};
  for (std::size_t k = 0; k < places.size(); ++k) {
    places.at(k) =
        std::ranges::find(names, element_names.at(k), [](const std::string& name) { return trim(name); }) -
        names.begin();
    if (places.at(k) == names.size())
      throw InputError("{} lacks {} among its Species_names.", file.name(), element_names.at(k));
  }
  return {places, names.size()};
}

}  // namespace

MassFunction::MassFunction(const MassRange& limits) {
  constexpr int intervals = 600;
  std::vector<double> points(intervals + 1);
  for (int i = 0; i <= intervals; ++i)
    points[i] = std::lerp(std::log10(limits.low), std::log10(limits.high), 1.0 * i / intervals);
  log_masses_ = {std::move(points), "The range from IMF_min_mass_Msun to IMF_max_mass_Msun"};
  norm_ = 1 / accumulate([](double mass) { return mass; }).back();
  numbers_ = accumulate([](double /*mass*/) { return 1.0; });
}

std::vector<double> MassFunction::accumulate(const std::function<double(double)>& per_star) const {
  std::vector<double> sums(log_masses_.size());
  for (std::size_t i = 1; i < sums.size(); ++i) {
    const double mass = std::pow(10, (log_masses_[i - 1] + log_masses_[i]) / 2);
    sums[i] = sums[i - 1] + norm_ * chabrier(mass) * per_star(mass) * std::numbers::ln10 *
                                (log_masses_[i] - log_masses_[i - 1]);
  }
  return sums;
}

double MassFunction::number_in(const MassRange& range) const {
  const auto below = [&](double mass) {
    return interpolate(log_masses_.find(std::log10(mass)), numbers_.data());
  };
  return range.low < range.high ? below(range.high) - below(range.low) : 0;
}

Lifetimes::Lifetimes(const std::filesystem::path& path) {
  const TableFile file(path);
  metallicities_ = file.axis("Metallicities");
  masses_ = file.axis("Masses");
  const std::vector years = file.read_logarithms("Lifetimes", {metallicities_.size(), masses_.size()});
  for (std::size_t row = 0; row < metallicities_.size(); ++row) {
    // Published tables have heavy stars that live as long as lighter ones, or a little longer.
    std::vector<double> brevities(masses_.size(), -years[row * masses_.size()]);
    for (std::size_t i = 1; i < masses_.size(); ++i)
      brevities[i] = std::max(-years[row * masses_.size() + i], brevities[i - 1] + 1e-9);
    if (brevities.back() - brevities.front() < 1e-3)
      throw InputError("{}: Lifetimes must fall with the mass.", file.name());
    brevities_.emplace_back(std::move(brevities), file.name());
  }
}

double Lifetimes::dying_mass(double years, double metallicity) const {
  if (years <= 0) return std::numeric_limits<double>::infinity();
  const double brevity = -std::log10(years);
  const auto in_row = [&](std::size_t row) {
    const Place place = brevities_[row].find(brevity);
    return std::lerp(masses_[place.index], masses_[place.index + 1], place.share);
  };
  const Place row = metallicities_.find(metallicity);
  return std::lerp(in_row(row.index), in_row(row.index + 1), row.share);
}

Yields::Yields(const std::filesystem::path& path, const MassFunction& imf, const Columns& factors)
    : log_masses_(imf.log_masses()) {
  const TableFile file(path);
  const Axis masses = file.log_axis("Masses");
  std::vector metallicities = file.read_list("Metallicities");
  for (double& metallicity : metallicities)
    metallicity = std::log10(std::max(metallicity, least_metallicity));
  log_metallicities_ = {metallicities, file.name() + ": Metallicities"};
  const auto [places, species] = find_elements(file);
  const std::vector names = file.strings("Yield_names");
  if (names.size() != metallicities.size())
    throw InputError("{} must have one of Yield_names for each metallicity.", file.name());

  sums_.resize(names.size() * log_masses_.size());
  for (std::size_t row = 0; row < names.size(); ++row) {
    // Between the table's masses and beyond them, it is the share of a star's mass that is interpolated.
    const auto put = [&](const double* yields, std::size_t column, double factor) {
      std::vector<double> shares(masses.size());
      for (std::size_t i = 0; i < shares.size(); ++i)
        shares[i] = factor * yields[i] / std::pow(10, masses[i]);
      const auto per_star = [&](double mass) {
        return mass * interpolate(masses.find(std::log10(mass)), shares.data());
      };
      for (std::size_t i = row * log_masses_.size(); const double sum : imf.accumulate(per_star))
        sums_[i++].at(column) = sum;
    };
    const std::string group = fmt::format("Yields/{}/", trim(names[row]));
    const std::vector net = file.read(group + "Yield", {species, masses.size()}),
                      ejected = file.read(group + "Ejected_mass", {masses.size()});
    for (std::size_t i = 0; i < masses.size(); ++i) {
      if (ejected[i] < 0 || ejected[i] > 1.001 * std::pow(10, masses[i]))
        throw InputError("{}: {}Ejected_mass must lie between 0 and the star's mass.", file.name(), group);
    }
    for (std::size_t k = 0; k < places.size(); ++k) put(&net[places.at(k) * masses.size()], k, factors.at(k));
    put(file.read(group + "Total_Metals", {masses.size()}).data(), metals, 1);
    put(ejected.data(), metals + 1, 1);
  }
}

Composition Yields::ejecta(const MassRange& range, const float* at_birth) const {
  Composition returned{};
  if (!(range.low < range.high)) return returned;
  const Place row =
      log_metallicities_.find(std::log10(std::max<double>(at_birth[metals], least_metallicity)));
  Sums made{};
  for (const auto& [mass, sign] : {std::pair{range.high, 1}, {range.low, -1}}) {
    const Place column = log_masses_.find(std::log10(mass));
    for (std::size_t corner = 0; corner < 4; ++corner) {
      const Sums& sums = sums_[(row.index + corner / 2) * log_masses_.size() + column.index + corner % 2];
      const double weight = sign * row.weight(corner / 2) * column.weight(corner % 2);
      for (std::size_t k = 0; k < made.size(); ++k) made[k] += weight * sums[k];
    }
  }
  for (std::size_t k = 0; k < returned.size(); ++k)
    returned[k] = std::max(made[k] + at_birth[k] * made.back(), 0.0);
  const double total = returned[hydrogen] + returned[helium] + returned[metals];
  for (double& mass : returned) mass = total > 0 ? mass * std::max(made.back(), 0.0) / total : 0;
  return returned;
}

Composition read_type_ia_yields(const std::filesystem::path& path) {
  const TableFile file(path);
  const auto [places, species] = find_elements(file);
  const std::vector yields = file.read("Yield", {species});
  Composition returned{};
  for (std::size_t k = 0; k < places.size(); ++k) returned.at(k) = yields[places.at(k)];
  returned[metals] = file.read_number("Total_Metals");
  if (std::ranges::min(returned) < 0 || std::ranges::max(returned) > 3)
    throw InputError("{} must have yields between 0 and 3 solar masses.", file.name());
  return returned;
}

}  // namespace starling::galaxies
