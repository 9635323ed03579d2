#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "starling/team.hpp"

namespace starling {

/// Macroscopic cross sections of materials, from pointwise tables of their nuclides. Values are interpolated
/// linearly in energy, and extrapolated beyond a table's ends. Bad input throws std::invalid_argument.
class CrossSections {
 public:
  /// By convention total, elastic, absorption, fission and nu-fission. All are treated alike.
  static constexpr std::size_t channels = 5;

  struct Nuclide {
    /// At least two, in rising order. A repeat makes a jump, at which the later point holds; the first
    /// energy and the last cannot be repeated.
    std::span<const double> energies;
    std::span<const double> values;  ///< The channels of the first point, then of the second, and so on.
  };

  struct Constituent {
    std::int64_t nuclide;  ///< Its place in the list of nuclides, from 0.
    double concentration;
  };
  using Material = std::vector<Constituent>;

  /// Copies the tables.
  CrossSections(std::span<const Nuclide> nuclides, std::span<const Material> materials,
                const Team& team = {});
  CrossSections(CrossSections&&) noexcept;
  CrossSections& operator=(CrossSections&&) noexcept;
  ~CrossSections();

  /// Sets results[channels * i + k] to channel k of materials[i] at energies[i]. The more lookups a call has,
  /// the less each costs. Calls from several threads take turns.
  void look_up(std::span<const double> energies, std::span<const std::int64_t> materials,
               std::span<double> results) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace starling
