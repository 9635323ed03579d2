#pragma once

#include <filesystem>
#include <vector>

#include "galaxies/chemistry.hpp"
#include "galaxies/tables.hpp"

// A population of stars with the mass function of Chabrier (2003), as Wiersma et al. (2009) evolve it. Masses
// are in solar masses, and results are for each solar mass that was formed.
namespace starling::galaxies {

struct MassRange {
  double low, high;

  [[nodiscard]] MassRange within(const MassRange& other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
};

class MassFunction {
 public:
  explicit MassFunction(const MassRange& limits);

  [[nodiscard]] double number_in(const MassRange& range) const;

  /// For each of the `log_masses()`, the sum of `per_star(mass)` over all lighter stars.
  [[nodiscard]] std::vector<double> accumulate(const std::function<double(double)>& per_star) const;
  [[nodiscard]] const Axis& log_masses() const { return log_masses_; }

 private:
  Axis log_masses_;
  double norm_ = 1;
  std::vector<double> numbers_;
};

class Lifetimes {
 public:
  explicit Lifetimes(const std::filesystem::path& path);

  /// Of the stars that die at this age. It is infinite at birth.
  [[nodiscard]] double dying_mass(double years, double metallicity) const;

 private:
  Axis metallicities_, masses_;
  std::vector<Axis> brevities_;  ///< By metallicity: minus the logarithm of each mass's lifetime.
};

/// Of massive stars, or of those on the asymptotic giant branch.
class Yields {
 public:
  /// The net yields are multiplied by the `factors`.
  Yields(const std::filesystem::path& path, const MassFunction& imf, const Columns& factors);

  /// What the stars of some masses return, given the composition that they were born with. Hydrogen, helium
  /// and the metals add up to the ejected mass.
  [[nodiscard]] Composition ejecta(const MassRange& range, const float* at_birth) const;

 private:
  /// The net yields of a Composition, and then the ejected mass.
  using Sums = std::array<double, HydroSettings::smoothed_count + 1>;

  Axis log_masses_, log_metallicities_;
  std::vector<Sums> sums_;  ///< By metallicity and mass, over all lighter stars.
};

/// What one supernova of type Ia returns.
Composition read_type_ia_yields(const std::filesystem::path& path);

}  // namespace starling::galaxies
