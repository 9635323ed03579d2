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
  Choice(const StepContext& now, std::optional<Fault>& fault, const Body& body, float sound_speed)
      : now_(now), fault_(fault), body_(body), sound_speed_(sound_speed) {}

  void limit(double dt, const char* criterion) {
    const double step = now_.timeline.measure(dt, now_.before);
    shortest_ = std::min(shortest_, step);
    if (!now_.timeline.allows(step) && now_.tick < time::last_tick) refuse(step, criterion);
  }

  /// `pressure` is the physical acceleration by other forces than gravity.
  void limit_by_self_gravity(float softening, const Vec3f& gravity, const Vec3f& pressure) {
    const auto a = static_cast<float>(now_.before.scale_factor);
    limit(gravity::longest_step(*now_.physics.gravity, a * softening, gravity * (1 / (a * a)) + pressure,
                                now_.ample),
          "its acceleration");
  }

  void limit_by_potential(const Vec3d& position, const Vec3f& velocity, const Vec3f& gravity) {
    if (!std::isfinite(gravity.x + gravity.y + gravity.z)) return limit(0, "the external potential");
    limit(now_.physics.potential->longest_step(space::wrap(now_.physics.simulation_box, position),
                                               velocity.as<double>(), now_.time),
          "the external potential");
  }

  [[nodiscard]] Bin bin() const {
    return now_.timeline.next_bin(shortest_, body_.bin, std::min(now_.before.active, now_.longest));
  }

 private:
  [[gnu::cold, gnu::noinline]] void refuse(double step, const char* criterion) {
    const double speed = std::fmax(norm(body_.velocity) + sound_speed_, 0);
    const bool curable = now_.timeline.resolves(step) && (!fault_ || fault_->curable);
    if (fault_) fault_->curable = curable;
    if (fault_ && fault_->speed >= speed) return;
    fault_ = {fmt::format(
                  "At {} {:g}, particle {} needs a step of {:g} for {}, below TimeIntegration:dt_min = {:g}. "
                  "Check that particle's velocity and energy, or lower dt_min.",
                  now_.physics.date_name(), now_.date(), body_.id, step * now_.physics.date_unit(), criterion,
                  now_.physics.time.dt_min * now_.physics.date_unit()),
              speed, curable};
  }

  const StepContext& now_;
  std::optional<Fault>& fault_;
  const Body& body_;
  float sound_speed_;
  double shortest_ = std::numeric_limits<double>::infinity();
};

}  // namespace

Bin choose_gas_bin(const StepContext& now, const sph::Comoving& comoving, const Body& gas,
                   const sph::PredictedGas& predicted, const sph::Update& update, const sph::Force& force,
                   const Vec3f& gravity, const GivenRates* given, std::optional<Fault>& fault) {
  const PhysicsSettings& physics = now.physics;
  const std::uint32_t i = update.index;
  Choice choice(now, fault, gas, predicted.thermal[i].sound_speed);
  choice.limit(sph::courant_step(*physics.hydro, comoving, predicted.support[i], update.signal_speed),
               "the Courant condition");
  choice.limit(sph::volume_step(*physics.hydro, force), "its change of volume");
  if (physics.gravity) {
    choice.limit_by_self_gravity(static_cast<float>(physics.gravity->gas_softening), gravity,
                                 force.acceleration * comoving.acceleration);
  }
  if (physics.potential)
    choice.limit_by_potential(predicted.points.position[i], predicted.motion[i].velocity, gravity);
  if (given != nullptr) choice.limit(given->longest_step, "its heating or acceleration function");
  return choice.bin();
}

Bin choose_collisionless_bin(const StepContext& now, const Body& body, const GivenRates* given,
                             std::optional<Fault>& fault) {
  const PhysicsSettings& physics = now.physics;
  Choice choice(now, fault, body, 0);
  if (physics.gravity)
    choice.limit_by_self_gravity(gravity::softening_of(*physics.gravity, body), body.gravity, {});
  if (physics.potential) choice.limit_by_potential(body.position, body.velocity, body.gravity);
  if (given != nullptr) choice.limit(given->longest_step, "its heating or acceleration function");
  return choice.bin();
}

}  // namespace starling::engine
