#pragma once

#include <cstdint>

namespace starling::xs {

/// Some steps of XSBench's random stream, which are one affine map modulo 2^63.
struct Skip {
  std::uint64_t factor = 1, offset = 0;

  static constexpr Skip one() { return {2806196910506780709, 1}; }

  /// The stream's period divides 2^64, so a count that has wrapped around is still right.
  static constexpr Skip of(std::uint64_t steps) {
    Skip total;
    for (Skip power = one(); steps > 0; steps /= 2, power = power.then(power)) {
      if (steps % 2 == 1) total = total.then(power);
    }
    return total;
  }

  [[nodiscard]] constexpr Skip then(Skip next) const { return {next.factor * factor, next.from(offset)}; }
  [[nodiscard]] constexpr std::uint64_t from(std::uint64_t state) const {
    return (factor * state + offset) & ~(std::uint64_t{1} << 63U);
  }
};

struct Stream {
  std::uint64_t state;

  /// In [0, 1].
  double draw() {
    state = Skip::one().from(state);
    return static_cast<double>(static_cast<std::int64_t>(state)) * 0x1p-63;
  }
};

}  // namespace starling::xs
