#include "step/step_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "physics/hydro/evolve.hpp"
#include "space/periodic.hpp"

namespace starling::engine {
namespace {

/// The shortest of the steps that one particle's criteria allow.
class Choice {
 public:
  Choice(const Rank& rank, Cell& cell, const Body& body, float sound_speed)
      : rank_(rank), cell_(cell), body_(body), sound_speed_(sound_speed) {}

  void limit(double dt, const char* criterion) {
    const double step = rank_.timeline.measure(dt, rank_.now.before);
    shortest_ = std::min(shortest_, step);
    if (!rank_.timeline.allows(step) && rank_.now.tick < time::last_tick) refuse(step, criterion);
  }

  /// `pressure` is the physical acceleration by other forces than gravity.
  void limit_by_self_gravity(float softening, const Vec3f& gravity, const Vec3f& pressure) {
    const auto a = static_cast<float>(rank_.now.before.scale_factor);
    limit(gravity::longest_step(*rank_.physics.gravity, a * softening, gravity * (1 / (a * a)) + pressure,
                                rank_.now.ample),
          "its acceleration");
  }

  void limit_by_potential(const Vec3d& position, const Vec3f& velocity, const Vec3f& gravity) {
    if (!std::isfinite(gravity.x + gravity.y + gravity.z)) return limit(0, "the external potential");
    limit(rank_.physics.potential->longest_step(space::wrap(rank_.physics.simulation_box, position),
                                                velocity.as<double>(), rank_.now.time),
          "the external potential");
  }

  [[nodiscard]] Bin bin() const {
    return rank_.timeline.next_bin(shortest_, body_.bin,
                                   std::min(rank_.now.before.active, rank_.now.longest));
  }

 private:
  void refuse(double step, const char* criterion) {
    const double speed = std::fmax(norm(body_.velocity) + sound_speed_, 0);
    const bool curable = rank_.timeline.resolves(step) && (!cell_.fault || cell_.fault->curable);
    if (cell_.fault) cell_.fault->curable = curable;
    if (cell_.fault && cell_.fault->speed >= speed) return;
    cell_.fault = {
        fmt::format(
            "At {} {:g}, particle {} needs a step of {:g} for {}, below TimeIntegration:dt_min = {:g}. "
            "Check that particle's velocity and energy, or lower dt_min.",
            rank_.physics.date_name(), rank_.date(), body_.id, step * rank_.physics.date_unit(), criterion,
            rank_.physics.time.dt_min * rank_.physics.date_unit()),
        speed, curable};
  }

  const Rank& rank_;
  Cell& cell_;
  const Body& body_;
  float sound_speed_;
  double shortest_ = std::numeric_limits<double>::infinity();
};

}  // namespace

Bin choose_gas_bin(const Rank& rank, const sph::Comoving& comoving, Cell& cell, const sph::Update& update,
                   const sph::Force& force) {
  const PhysicsSettings& physics = rank.physics;
  const std::uint32_t i = update.index;
  Choice choice(rank, cell, cell.particles.gas[i], cell.predicted.thermal[i].sound_speed);
  choice.limit(sph::courant_step(*physics.hydro, comoving, cell.predicted, update), "the Courant condition");
  choice.limit(sph::volume_step(*physics.hydro, force), "its change of volume");
  if (physics.gravity) {
    choice.limit_by_self_gravity(static_cast<float>(physics.gravity->gas_softening),
                                 cell.field[i].acceleration, force.acceleration * comoving.acceleration);
  }
  if (physics.potential)
    choice.limit_by_potential(cell.predicted.points.position[i], cell.predicted.motion[i].velocity,
                              cell.field[i].acceleration);
  return choice.bin();
}

Bin choose_collisionless_bin(const Rank& rank, Cell& cell, const Body& body) {
  const PhysicsSettings& physics = rank.physics;
  Choice choice(rank, cell, body, 0);
  if (physics.gravity)
    choice.limit_by_self_gravity(gravity::softening_of(*physics.gravity, body), body.gravity, {});
  if (physics.potential) choice.limit_by_potential(body.position, body.velocity, body.gravity);
  return choice.bin();
}

}  // namespace starling::engine
