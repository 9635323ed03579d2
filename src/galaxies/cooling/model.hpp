#pragma once

#include <memory>

#include "galaxies/context.hpp"

// A cooling model works in physical CGS units.
namespace starling::galaxies {

struct GasSample {
  double density;
  const float* fractions;  ///< A Composition, smoothed. Null in a run without chemistry.
};

/// The state of the dense clouds that the run cannot resolve.
struct Subgrid {
  double temperature, density;
};

class CoolingModel {
 public:
  using Step = GasRef::CoolingStep;

  struct Result {
    double energy;
    bool at_once = false;
  };

  virtual ~CoolingModel() = default;

  /// Loads the tables for this redshift. No other member may run meanwhile.
  virtual void move_to(double /*redshift*/) {}

  [[nodiscard]] virtual double temperature(const GasSample& gas, double energy) const = 0;

  /// `heat` per mass comes from elsewhere in the course of the step.
  [[nodiscard]] virtual Result cool(const GasSample& gas, const Step& step, double heat) const = 0;

  /// The longest step that it allows.
  [[nodiscard]] virtual std::optional<double> longest_step(const GasSample& /*gas*/,
                                                           const Step& /*step*/) const {
    return {};
  }

  /// `floor` is the energy of the entropy floor.
  [[nodiscard]] virtual Subgrid subgrid(const GasSample& gas, double energy, double /*floor*/) const {
    return {temperature(gas, energy), gas.density};
  }
};

/// The first has only temperatures.
enum class CoolingKind : std::uint8_t { none, lambda, wiersma, ps2020 };

inline constexpr std::array<std::string_view, 4> cooling_sections{"", "LambdaCooling", "EAGLECooling",
                                                                  "PS2020Cooling"};

CoolingKind choose_cooling(const Context& context);

std::shared_ptr<CoolingModel> make_lambda_cooling(const Context& context, bool cools);
std::shared_ptr<CoolingModel> make_wiersma_cooling(const Context& context);
std::shared_ptr<CoolingModel> make_ps2020_cooling(const Context& context);

/// Those that both kinds of tables have.
std::vector<KeyInfo> table_cooling_keys(const char* meaning_of_path);

}  // namespace starling::galaxies
