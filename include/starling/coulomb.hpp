#pragma once

#include <memory>
#include <optional>
#include <span>

#include "starling/team.hpp"

namespace starling {

/// The potential, the sum of q / r over the other charges, and its field, by the fast multipole method.
/// Make one solver and call it at every step. Bad input throws std::invalid_argument. See docs/coulomb.md.
class Coulomb {
 public:
  struct Octree {
    int order;           ///< Of the expansions: 0 to 32.
    int depth;           ///< 0 to 8, for 8^depth leaves.
    int separation = 1;  ///< Boxes are near if no index differs by more: 1 to 4, or to 2 in a periodic box.
  };

  struct Options {
    double tolerance = 1e-6;         ///< The relative L2 error of the field: 1e-12 to 1e-2.
    std::optional<Octree> octree{};  ///< In place of the tolerance and an adaptive tree.
    double box = 0;                  ///< The side of a periodic cube, or 0 for open space.
    Team team{};
  };

  /// In the order of the charges, with x, y and z side by side. What is left empty is not written.
  struct Results {
    std::span<double> potential{}, field{}, force{};
  };

  explicit Coulomb(const Options& options);
  Coulomb(Coulomb&&) noexcept;
  Coulomb& operator=(Coulomb&&) noexcept;
  ~Coulomb();

  /// Returns the total energy. Calls from several threads take turns.
  double solve(std::span<const double> positions, std::span<const double> charges, const Results& results);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace starling
