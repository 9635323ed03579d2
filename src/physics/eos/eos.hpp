#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "particles/schema.hpp"

// An equation of state is called for particles, at their prediction and after their density, and never for a
// pair.
namespace starling::eos {

/// One particle. The last two are the values of the fields that the equation of state has declared.
struct alignas(16) Sample {
  float density, energy, material = 0, entropy = 0;
};

struct State {
  float pressure_over_density, sound_speed;
  float energy;  ///< The sample's, unless the equation of state holds it.

  // Only in full detail, and only for materials. Both are in the user's units.
  float temperature = 0, entropy = 0;
  bool is_outside_table = false;
};

enum class Detail : std::uint8_t { for_forces, full };

/// Where a sample's values lie in the gas's rows.
struct Places {
  std::optional<std::size_t> material{}, entropy{};
};

/// What is true of a gas as a whole.
struct Traits {
  std::string_view title;
  bool is_ideal = false;  ///< Then the loops work out P = (gamma - 1) rho u themselves.
  bool has_materials = false;
  bool holds_energy = false;             ///< No heating changes it.
  std::optional<double> fixed_energy{};  ///< Per mass, if it is the same for all particles.
};

/// What the file of an equation of state defines. It may also have declare_fields(), as below.
template <class Model>
concept GasModel = requires(const Model model, Parameters& parameters, Units units, WorkingUnits working,
                            std::span<const Sample> samples, std::span<State> states) {
  { Model::read(parameters, units, /*gamma=*/1.0F) } -> std::same_as<Model>;
  { model.traits() } -> std::same_as<Traits>;
  { model.in(working, /*dimension=*/3) } -> std::same_as<Model>;
  { model.evaluate(samples, states, Detail::full) } -> std::same_as<void>;
};

class EquationOfState : public Traits {
 public:
  explicit EquationOfState(const Traits& traits) : Traits(traits) {}
  virtual ~EquationOfState() = default;

  /// The same gas, which is in the user's units, in these.
  [[nodiscard]] virtual std::shared_ptr<const EquationOfState> in(const WorkingUnits& units,
                                                                  int dimension) const = 0;
  virtual void evaluate(std::span<const Sample> samples, std::span<State> states, Detail detail) const = 0;
  virtual Places declare_fields(Schema& schema) const = 0;
};

using Shared = std::shared_ptr<const EquationOfState>;

template <GasModel Model>
class Modelled final : public EquationOfState {
 public:
  explicit Modelled(Model model) : EquationOfState(model.traits()), model_(std::move(model)) {}

  static Shared read(Parameters& parameters, const Units& units, float gamma) {
    return std::make_shared<Modelled>(Model::read(parameters, units, gamma));
  }

  [[nodiscard]] Shared in(const WorkingUnits& units, int dimension) const override {
    return std::make_shared<Modelled>(model_.in(units, dimension));
  }
  void evaluate(std::span<const Sample> samples, std::span<State> states, Detail detail) const override {
    model_.evaluate(samples, states, detail);
  }
  Places declare_fields([[maybe_unused]] Schema& schema) const override {
    if constexpr (requires { model_.declare_fields(schema); }) {
      return model_.declare_fields(schema);
    } else {
      return {};
    }
  }

 private:
  Model model_;
};

/// A value of SPH:equation_of_state.
struct Kind {
  std::string_view name;
  std::string_view scheme = "sphenix";  ///< The default with it.
  bool (*is_asked_for)(Parameters&);    ///< By the keys of the section EoS.
  Shared (*read)(Parameters&, const Units&, float gamma);
};

/// The first is the default.
std::span<const Kind* const> kinds() noexcept;

Shared ideal_gas(float gamma);

}  // namespace starling::eos
