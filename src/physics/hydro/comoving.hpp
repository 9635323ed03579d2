#pragma once

#include <cmath>

#include "physics/hydro/settings.hpp"
#include "time/timeline.hpp"

namespace starling::sph {

/// The factors that the expansion brings into SPH's equations. Without it they are 1, or 0.
struct Comoving {
  float length;        ///< Physical over comoving: a.
  float sound;         ///< Physical over comoving sound speed.
  float acceleration;  ///< Physical over comoving, for forces of pressure.
  float to_sound;      ///< Takes a comoving velocity to the units of the comoving sound speed.
  float hubble_flow;   ///< The comoving velocity of the expansion, per comoving length.
  float expansion;     ///< The physical divergence of the Hubble flow.

  Comoving(const HydroSettings& hydro, const time::Clock& clock)
      : length(static_cast<float>(clock.scale_factor)),
        sound(std::pow(length, 1.5F * (1 - hydro.gamma))),
        acceleration(sound * sound / length),
        to_sound(1 / (length * sound)),
        hubble_flow(length * length * static_cast<float>(clock.hubble_rate)),
        expansion(static_cast<float>(hydro.kernel.dimension * clock.hubble_rate)) {}
};

}  // namespace starling::sph
