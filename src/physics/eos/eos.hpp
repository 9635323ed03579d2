#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/working_units.hpp"
#include "params/parameters.hpp"

// An equation of state is called once for each particle, at its prediction and after its density, and never
// for a pair.
namespace starling::eos {

struct State {
  float pressure_over_density, sound_speed;
};

/// What the file of an equation of state defines.
template <class Model>
concept GasModel = requires(const Model model, Parameters& parameters, WorkingUnits units, float x) {
  { Model::title } -> std::convertible_to<std::string_view>;
  { Model::is_ideal } -> std::convertible_to<bool>;
  { Model::read(parameters, /*gamma=*/x) } -> std::same_as<Model>;
  { model.in(units) } -> std::same_as<Model>;
  { model.at(/*density=*/x, /*energy=*/x) } -> std::same_as<State>;
  { model.fixed_energy() } -> std::same_as<std::optional<double>>;
};

class EquationOfState {
 public:
  virtual ~EquationOfState() = default;

  [[nodiscard]] virtual std::string_view title() const = 0;

  /// Then the loops work out P = (gamma - 1) rho u themselves, a vector at a time.
  [[nodiscard]] virtual bool is_ideal() const = 0;

  /// The same gas, which is in the user's units, in these.
  [[nodiscard]] virtual std::shared_ptr<const EquationOfState> in(const WorkingUnits& units) const = 0;
  [[nodiscard]] virtual State at(float density, float energy) const = 0;

  /// The thermal energy per mass, if no work or heating changes it.
  [[nodiscard]] virtual std::optional<double> fixed_energy() const = 0;
};

using Shared = std::shared_ptr<const EquationOfState>;

template <GasModel Model>
class Modelled final : public EquationOfState {
 public:
  explicit Modelled(Model model) : model_(std::move(model)) {}

  static Shared read(Parameters& parameters, float gamma) {
    return std::make_shared<Modelled>(Model::read(parameters, gamma));
  }

  [[nodiscard]] std::string_view title() const override { return Model::title; }
  [[nodiscard]] bool is_ideal() const override { return Model::is_ideal; }
  [[nodiscard]] Shared in(const WorkingUnits& units) const override {
    return std::make_shared<Modelled>(model_.in(units));
  }
  [[nodiscard]] State at(float density, float energy) const override { return model_.at(density, energy); }
  [[nodiscard]] std::optional<double> fixed_energy() const override { return model_.fixed_energy(); }

 private:
  Model model_;
};

/// A value of SPH:equation_of_state.
struct Kind {
  std::string_view name;
  std::string_view telling_key;  ///< A parameter file that has it asks for this kind.
  Shared (*read)(Parameters&, float gamma);
};

/// The first is the default.
std::span<const Kind* const> kinds();

Shared ideal_gas(float gamma);

}  // namespace starling::eos
