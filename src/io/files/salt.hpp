#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "comm/world.hpp"

namespace starling::io {

/// A random number that tells the parts of one output from those of any other. Collective.
inline std::uint64_t draw_salt(const comm::World& world) {
  std::random_device source;
  std::vector salt{std::uniform_int_distribution<std::uint64_t>()(source)};
  world.broadcast(salt);
  return salt[0];
}

}  // namespace starling::io
