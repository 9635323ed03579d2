#pragma once

#include <array>
#include <limits>

namespace starling {

/// An acceleration that every particle feels, given as a function of place and time. Values are in internal
/// units, and positions are those of the box. Many threads call it at once. Every rank has one, and results
/// are the same on any layout if equal arguments give equal answers.
class ExternalField {
 public:
  using Vector = std::array<double, 3>;

  struct Value {
    Vector acceleration{};
    double potential = 0;  ///< Only reported, in snapshots and in the total energy.
  };

  virtual ~ExternalField() = default;

  [[nodiscard]] virtual Value at(const Vector& position, double time) const = 0;

  /// The longest time-step that follows a particle accurately.
  [[nodiscard]] virtual double longest_step(const Vector& /*position*/, const Vector& /*velocity*/,
                                            double /*time*/) const {
    return std::numeric_limits<double>::infinity();
  }
};

/// Does what the program `starling` does with these arguments, under --external-gravity in `field`. It starts
/// and ends MPI, so call it once, from main, and return its exit status. An exception from `field` fails the
/// run.
[[nodiscard]] int simulate(int argc, char** argv, const ExternalField& field);

}  // namespace starling
