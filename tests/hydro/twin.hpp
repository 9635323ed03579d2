#pragma once

#include <numbers>

#include "hydro/scene.hpp"

namespace starling::test {

/// The schemes as their papers state them, in double precision and over all pairs. SPHENIX's Laplacian
/// is weighted by predicted densities.
class Twin {
 public:
  static constexpr double support_ratio = 1.825742;

  /// Takes only the active particles' supports from `solved`, since those are defined up to a tolerance.
  Twin(const Scene& scene, const std::vector<Outcome>& solved) : scene_(scene), hydro_(scene.hydro) {
    for (const GasParticle& gas : scene.gas) {
      predict(gas);
      if (Scene::is_active(gas)) outcomes.back().support = solved[gas.id].support;
      reach_ = std::max(reach_, 1.01 * outcomes.back().support);
    }
    for (const GasParticle& gas : scene.gas) {
      if (Scene::is_active(gas)) active.push_back(gas.id);
    }
    for (const std::size_t i : active) list_pairs(i);
    for (const std::size_t i : active) sum_density(i);
    if (hydro_.scheme == scheme_named("sphenix")) {
      for (const std::size_t i : active) advance_switches(i);
    }
    for (const std::size_t i : active) sum_forces(i);
    if (hydro_.limiter) {
      for (const std::size_t i : active) wake_neighbours(i);
    }
  }

  /// h over the mean separation, for a support near the particle's own. It rises with the support.
  [[nodiscard]] double eta(std::size_t i, double support) const {
    double number = 0;
    for (const Pair& pair : states_[i].pairs) number += kernel(pair.r, support);
    return support / support_ratio * std::cbrt(number);
  }

  std::vector<Outcome> outcomes;
  std::vector<std::size_t> active;

 private:
  struct Pair {
    std::size_t j;
    double r;
    Vec3d e;  ///< From j to i.
  };
  struct State {
    Vec3d position, velocity;
    double mass, evolved, grad_h, predicted_density;
    std::vector<Pair> pairs;
  };

  static double kernel(double r, double support) {
    const double q = r / support;
    return 16 / (std::numbers::pi * std::pow(support, 3)) *
           (std::pow(std::max(1 - q, 0.0), 3) - 4 * std::pow(std::max(0.5 - q, 0.0), 3));
  }
  static double by_r(double r, double support) {
    return (kernel(r * (1 + 1e-6), support) - kernel(r * (1 - 1e-6), support)) / std::max(2e-6 * r, 1e-300);
  }
  static double by_ln_h(double r, double support) {
    return (kernel(r, support * (1 + 1e-6)) - kernel(r, support * (1 - 1e-6))) / 2e-6;
  }

  [[nodiscard]] bool has_entropy() const { return hydro_.scheme == scheme_named("gadget2"); }
  [[nodiscard]] double energy(double evolved, double density) const {
    return has_entropy() ? evolved * std::pow(density, hydro_.gamma - 1) / (hydro_.gamma - 1) : evolved;
  }
  [[nodiscard]] bool smooths_pressure() const { return hydro_.scheme == scheme_named("pressure-energy"); }

  /// With a smoothed pressure, `conduction` holds what the smoothing adds to the energy.
  [[nodiscard]] double pressure(const Outcome& p) const {
    return (hydro_.gamma - 1) * p.density * (p.energy + (smooths_pressure() ? p.conduction : 0));
  }
  [[nodiscard]] double sound(const Outcome& p) const {
    return std::sqrt(hydro_.gamma * pressure(p) / p.density);
  }
  [[nodiscard]] double exact_f(std::size_t i, std::size_t j) const {
    return 1 - states_[i].grad_h / (hydro_.mass_weighted ? 1 : states_[j].mass);
  }
  [[nodiscard]] double f(std::size_t i, std::size_t j) const { return std::clamp(exact_f(i, j), 0.0, 6.0); }
  [[nodiscard]] double recession(std::size_t i, const Pair& pair) const {
    return dot(states_[i].velocity - states_[pair.j].velocity, pair.e);
  }
  [[nodiscard]] double signal_speed(std::size_t i, const Pair& pair) const {
    return sound(outcomes[i]) + sound(outcomes[pair.j]) -
           (hydro_.scheme == scheme_named("planetary") ? 4 : 3) * std::min(recession(i, pair), 0.0);
  }

  void predict(const GasParticle& gas) {
    const double dt = Scene::elapsed(gas);
    const Vec3d a = (gas.acceleration + gas.gravity).as<double>();
    const Vec3d v = gas.velocity.as<double>();
    states_.push_back({gas.position + (v + a * (Scene::length(gas) / 2)) * dt,
                       v + a * dt,
                       gas.mass,
                       gas.energy + gas.energy_rate * dt,
                       gas.grad_h,
                       gas.density * std::exp(-3 * gas.h_rate * dt),
                       {}});
    Outcome& out = outcomes.emplace_back();
    out.support =
        support_ratio * std::clamp<double>(gas.h * std::exp(gas.h_rate * dt), hydro_.h_min, hydro_.h_max);
    out.density = states_.back().predicted_density;
    out.energy = energy(states_.back().evolved, out.density);
    out.balsara = gas.balsara;
    out.viscosity = gas.viscosity;
    out.conduction = gas.auxiliary;
    out.bin = out.woken_bin = gas.bin;
  }

  void list_pairs(std::size_t i) {
    const Vec3d& size = scene_.simulation_box.size;
    Vec3<int> most;
    if (scene_.simulation_box.periodic)
      most = Vec3d{1.5 + reach_ / size.x, 1.5 + reach_ / size.y, 1.5 + reach_ / size.z}.as<int>();
    for (int x = -most.x; x <= most.x; ++x) {
      for (int y = -most.y; y <= most.y; ++y) {
        for (int z = -most.z; z <= most.z; ++z) {
          const Vec3d image = states_[i].position + Vec3d{x * size.x, y * size.y, z * size.z};
          for (std::size_t j = 0; j < states_.size(); ++j) {
            const Vec3d offset = image - states_[j].position;
            const double r = norm(offset);
            if (r > 1.01 * std::max(outcomes[i].support, outcomes[j].support)) continue;
            states_[i].pairs.push_back({j, r, r > 0 ? offset * (1 / r) : Vec3d{}});
          }
        }
      }
    }
  }

  void sum_density(std::size_t i) {
    Outcome& own = outcomes[i];
    double number = 0, density = 0, number_slope = 0, density_slope = 0, divergence = 0;
    double heat = 0, heat_slope = 0;
    Vec3d curl;
    for (const Pair& pair : states_[i].pairs) {
      const double mass = states_[pair.j].mass;
      number += kernel(pair.r, own.support);
      density += mass * kernel(pair.r, own.support);
      number_slope += by_ln_h(pair.r, own.support);
      density_slope += mass * by_ln_h(pair.r, own.support);
      heat += mass * states_[pair.j].evolved * kernel(pair.r, own.support);
      heat_slope += mass * states_[pair.j].evolved * by_ln_h(pair.r, own.support);
      divergence -= mass * by_r(pair.r, own.support) * recession(i, pair);
      curl +=
          mass * by_r(pair.r, own.support) * cross(states_[i].velocity - states_[pair.j].velocity, pair.e);
    }
    const double h = own.support / support_ratio;
    own.density = density;
    own.energy = energy(states_[i].evolved, density);
    if (smooths_pressure()) own.conduction = heat / density - own.energy;
    own.divergence = divergence / density;
    own.balsara =
        std::abs(own.divergence) / (std::abs(own.divergence) + norm(curl) / density + 1e-4 * sound(own) / h);
    // An h that is held at its maximum does not vary.
    if (h > hydro_.h_max * (1 - 1e-6)) number_slope = density_slope = heat_slope = 0;
    states_[i].grad_h = hydro_.mass_weighted
                            ? 1 - 1 / (1 + density_slope / (3 * density))
                            : density_slope / (3 * number) / (1 + number_slope / (3 * number));
    if (!smooths_pressure()) return;
    states_[i].grad_h = hydro_.mass_weighted ? heat_slope / (3 * density + density_slope)
                                             : heat_slope / (3 * number + number_slope);
  }

  void advance_switches(std::size_t i) {
    Outcome& own = outcomes[i];
    double highest_viscosity = 0;
    for (const Pair& pair : states_[i].pairs) {
      if (pair.r >= own.support) continue;
      own.signal_speed = std::max(own.signal_speed, signal_speed(i, pair));
      highest_viscosity = std::max<double>(highest_viscosity, scene_.gas[pair.j].viscosity);
      if (pair.r == 0) continue;
      own.laplacian += 2 * states_[pair.j].mass * (own.energy - outcomes[pair.j].energy) *
                       by_r(pair.r, own.support) / (states_[pair.j].predicted_density * pair.r);
    }
    const double dt = Scene::length(scene_.gas[i]);
    const double rate = (own.divergence - scene_.gas[i].divergence) / dt;
    const double shock = own.divergence < 0 ? own.support * own.support * std::max(0.0, -rate) : 0;
    const double wanted = hydro_.viscosity_max * shock / (sound(own) * sound(own) + shock);
    const double tau = hydro_.viscosity_length * sound(own) * dt / own.support;
    own.viscosity = wanted > own.viscosity ? wanted : (own.viscosity + tau * wanted) / (1 + tau);
    own.viscosity = std::max<double>(own.viscosity, hydro_.viscosity_min);

    own.conduction += dt * (hydro_.conduction_beta * own.support * own.laplacian / std::sqrt(own.energy) -
                            (own.conduction - hydro_.conduction_min) * own.signal_speed / own.support);
    own.conduction = std::min(std::max<double>(own.conduction, hydro_.conduction_min),
                              hydro_.conduction_max * (1 - highest_viscosity / hydro_.viscosity_max));
  }

  void sum_forces(std::size_t i) {
    Outcome& own = outcomes[i];
    own.bin = Scene::wished_bin(scene_.gas[i]);
    for (const Pair& pair : states_[i].pairs) {
      if (pair.r >= std::max(own.support, outcomes[pair.j].support)) continue;
      add_force(i, pair);
      own.bin = std::min(own.bin, scene_.gas[pair.j].bin + 2);
      if (hydro_.scheme != scheme_named("sphenix"))
        own.signal_speed = std::max(own.signal_speed, signal_speed(i, pair));
    }
    own.woken_bin = own.bin;
  }

  void add_force(std::size_t i, const Pair& pair) {
    Outcome& own = outcomes[i];
    const Outcome& other = outcomes[pair.j];
    const double mass = states_[pair.j].mass, nu = recession(i, pair);
    const double slope_i = by_r(pair.r, own.support), slope_j = by_r(pair.r, other.support);
    const double fw_i = f(i, pair.j) * slope_i, fw_j = f(pair.j, i) * slope_j;
    const double p_i = pressure(own), p_j = pressure(other), mean_density = (own.density + other.density) / 2;
    const double pi = -(own.viscosity + other.viscosity) / 2 * (own.balsara + other.balsara) / 2 *
                      signal_speed(i, pair) * std::min(nu, 0.0) / (2 * mean_density);
    if (smooths_pressure()) {
      const auto push = [&](std::size_t a, std::size_t b, double slope) {
        const double weight = outcomes[b].energy * (hydro_.mass_weighted ? 1 : states_[b].mass);
        return std::pow(hydro_.gamma - 1, 2) * own.energy * other.energy * (1 - states_[a].grad_h / weight) /
               pressure(outcomes[a]) * slope;
      };
      const double drag = pi / 2 * (slope_i + slope_j);
      own.acceleration -= mass * (push(i, pair.j, slope_i) + push(pair.j, i, slope_j) + drag) * pair.e;
      own.heating += mass * (push(i, pair.j, slope_i) + drag / 2) * nu;
      own.h_rate -= mass * nu * slope_i / (3 * other.density);
      return;
    }
    const double viscous = pi / 2 * (has_entropy() ? slope_i + slope_j : fw_i + fw_j);
    const double push_i = p_i * fw_i / std::pow(own.density, 2),
                 push_j = p_j * fw_j / std::pow(other.density, 2);

    own.acceleration -= mass * (push_i + push_j + viscous) * pair.e;
    const double adiabatic = p_i * exact_f(i, pair.j) * slope_i / std::pow(own.density, 2);
    own.heating += mass * (push_i - (has_entropy() ? adiabatic : 0) + viscous / 2) * nu;
    own.h_rate -=
        mass * nu * (hydro_.scheme == scheme_named("minimal") ? fw_i : slope_i) / (3 * other.density);
    if (hydro_.scheme != scheme_named("sphenix")) return;
    const double kappa = (p_i * own.conduction + p_j * other.conduction) / (p_i + p_j);
    const double speed = kappa / 2 * (std::sqrt(std::abs(p_i - p_j) / mean_density) + std::abs(nu));
    own.heating += mass * speed * (own.energy - other.energy) * (fw_i / own.density + fw_j / other.density);
  }

  void wake_neighbours(std::size_t i) {
    for (const Pair& pair : states_[i].pairs) {
      int& bin = outcomes[pair.j].woken_bin;
      if (pair.r < outcomes[i].support) bin = std::min(bin, outcomes[i].bin + 2);
    }
  }

  const Scene& scene_;
  const HydroSettings& hydro_;
  std::vector<State> states_;
  double reach_ = 0;
};

}  // namespace starling::test
