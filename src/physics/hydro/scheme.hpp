#pragma once

#include <span>
#include <string_view>

namespace starling {

class Parameters;
class Schema;
struct HydroSettings;

namespace sph {

struct LoopTask;

/// A formulation of SPH. Each has one file in schemes/, which also holds its terms for the loops.
struct Scheme {
  std::string_view name, title;
  float viscosity = 0.8F;  ///< The default alpha.
  float beta = 3;          ///< In the signal speed.
  bool evolves_entropy = false;
  bool evolves_density = false;  ///< With the `auxiliary` as its rate.
  bool needs_ideal_gas = false;
  bool has_switches = false;         ///< Its viscosity and conduction vary.
  bool has_gradient_record = false;  ///< Its density loop reads that of each neighbour.
  bool has_gradient_loop = false;    ///< Between those for the density and the forces.
  void (*run)(const LoopTask&) = nullptr;

  // Only where it has any.
  void (*read_keys)(Parameters&, HydroSettings&) = nullptr;
  void (*declare_fields)(const HydroSettings&, Schema&) = nullptr;

  /// If the pressure does not follow from a particle's own energy: P / ((gamma - 1) rho), from that energy
  /// and the particle's `auxiliary`.
  float (*smoothed_energy)(float energy, float auxiliary) = nullptr;
};

/// The first is the default.
std::span<const Scheme* const> schemes() noexcept;

}  // namespace sph
}  // namespace starling
