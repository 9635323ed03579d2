#include "module/physics_settings.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "physics/gravity/gravity.hpp"

namespace starling::engine {

namespace {

/// A field that is given in the user's units.
class ScaledPotential final : public potentials::Potential {
 public:
  ScaledPotential(std::shared_ptr<const Potential> given, const WorkingUnits& units)
      : given_(std::move(given)),
        units_(units),
        per_acceleration_(units.time / units.velocity()),
        per_energy_(1 / units.specific_energy()) {}

  [[nodiscard]] potentials::Field at(const Vec3d& position, double time) const override {
    const auto [acceleration, potential] = given_->at(position * units_.length, time * units_.time);
    return {acceleration * per_acceleration_, potential * per_energy_};
  }

  [[nodiscard]] double longest_step(const Vec3d& position, const Vec3d& velocity,
                                    double time) const override {
    return given_->longest_step(position * units_.length, velocity * units_.velocity(), time * units_.time) /
           units_.time;
  }

 private:
  std::shared_ptr<const Potential> given_;
  WorkingUnits units_;
  double per_acceleration_, per_energy_;
};

void divide(double unit, auto&... values) { ((values /= unit), ...); }

}  // namespace

PhysicsSettings PhysicsSettings::in(const WorkingUnits& working) const {
  PhysicsSettings scaled = *this;
  scaled.units = working;
  divide(working.length, scaled.simulation_box.size.x, scaled.simulation_box.size.y,
         scaled.simulation_box.size.z);
  // An open box only seeds the tree, which could not divide a vast one finely enough.
  if (!simulation_box.periodic)
    scaled.simulation_box.size = min(scaled.simulation_box.size, Vec3d::all(0x1p24));
  divide(scaled.date_unit(), scaled.time.begin, scaled.time.end, scaled.time.dt_min, scaled.time.dt_max);
  if (auto& gas = scaled.hydro) {
    divide(working.length, gas->h_min, gas->h_max);
    gas->min_energy /= working.specific_energy();
    for (FloorBranch& branch : gas->entropy_floor) {
      divide(working.density(simulation_box.dimension), branch.density, branch.comoving_density);
      branch.energy /= working.specific_energy();
    }
    gas->eos = gas->eos->in(working, simulation_box.dimension);
  }
  if (auto& pull = scaled.gravity) {
    pull->newton *= working.density() * working.time * working.time;
    divide(working.length, pull->gas_softening, pull->dark_softening, pull->max_gas_softening,
           pull->max_dark_softening);
    pull->background_softening *= std::cbrt(working.density());
  }
  if (auto& universe = scaled.cosmology) {
    universe->hubble *= working.time;
    universe->critical_density /= working.density();
  }
  if (potential) scaled.potential = std::make_shared<ScaledPotential>(potential, working);
  return scaled;
}

void PhysicsSettings::keep_softening_off_mesh(double widest) {
  const GravitySettings first = *at(cosmology ? time.begin : 1).gravity;
  widest_softening = std::max({widest, first.gas_softening, first.dark_softening});
  gravity->split_scale = gravity::split_scale_covering(widest_softening, *gravity, simulation_box);
}

PhysicsSettings PhysicsSettings::at(double a) const {
  PhysicsSettings now = *this;
  if (gravity) {
    now.gravity->gas_softening = std::min(gravity->gas_softening, gravity->max_gas_softening / a);
    now.gravity->dark_softening = std::min(gravity->dark_softening, gravity->max_dark_softening / a);
  }
  if (hydro) {
    const double to_comoving = std::pow(a, 3 * hydro->gamma - 3);
    now.hydro->min_energy *= to_comoving;
    for (FloorBranch& branch : now.hydro->entropy_floor) {
      branch.density *= a * a * a;
      branch.energy *= to_comoving;
    }
  }
  if (hydro && gravity) {
    const double support = hydro->min_support_ratio * gravity::softening_support * now.gravity->gas_softening;
    now.hydro->h_min = std::min(std::max(hydro->h_min, support / hydro->kernel.support_ratio), hydro->h_max);
  }
  return now;
}

}  // namespace starling::engine
