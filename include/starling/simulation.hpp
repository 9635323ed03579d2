#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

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

/// Some particles of one species. Fields have the names and the units of a snapshot's datasets.
class ParticleFields {
 public:
  virtual ~ParticleFields() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;

  /// Particle by particle, so a vector's components follow each other.
  [[nodiscard]] virtual std::vector<double> read(std::string_view name) const = 0;
  [[nodiscard]] virtual std::vector<std::uint64_t> ids() const = 0;
};

/// Heating or an acceleration that depends on the state of the particles.
struct SourceTerm {
  enum class Kind : std::uint8_t { heating, acceleration };
  enum class Species : std::uint8_t { gas = 0, dark_matter = 1, background = 2, stars = 4, black_holes = 5 };

  struct Rates {
    std::span<double> values;         ///< du/dt, or three components, for each particle. They start as 0.
    std::span<double> longest_steps;  ///< For each particle. They start as infinite.
  };

  Kind kind = Kind::heating;
  Species species = Species::gas;

  /// Called once a step, on one thread of each rank, with that rank's `active` particles. With cosmology,
  /// `time` is the scale factor, and the rates are physical.
  std::function<void(const ParticleFields& active, double time, const Rates& rates)> compute;
};

/// The same with source terms, and with the fields that the flags ask for.
[[nodiscard]] int simulate(int argc, char** argv, const std::vector<SourceTerm>& terms);

}  // namespace starling
