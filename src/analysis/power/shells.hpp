#pragma once

#include <span>
#include <vector>

#include "mesh/fft.hpp"
#include "mesh/slabs.hpp"

namespace starling::power {

/// Sums over some modes whose wave number, in waves across the folded box, rounds to one whole number.
struct ShellSums {
  double modes = 0, wave_number = 0, power = 0;

  ShellSums& operator+=(const ShellSums& other) {
    modes += other.modes;
    wave_number += other.wave_number;
    power += other.power;
    return *this;
  }
};

/// Sorts modes into the shells from 1 to the Nyquist frequency, and divides out the window.
class Shells {
 public:
  Shells(const mesh::Slabs& slabs, int window_order);

  [[nodiscard]] int count() const { return slabs_.side() / 2; }

  /// Adds the real part of the product of two fields' modes at one y. Shell n is sums[n - 1].
  void add(int y, std::span<const mesh::Mode> first, std::span<const mesh::Mode> second,
           std::span<ShellSums> sums) const;

 private:
  mesh::Slabs slabs_;
  std::vector<double> boost_;  ///< One over the squared window, by index along an axis.
};

}  // namespace starling::power
