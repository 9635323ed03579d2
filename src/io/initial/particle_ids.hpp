#pragma once

#include <cstdint>
#include <string_view>

#include "comm/world.hpp"
#include "particles/particles.hpp"

// Collective checks on the IDs of all ranks. No rank sees more than about its share of them.
namespace starling::io {

void refuse_repeated_ids(const Particles& particles, std::string_view file_name, const comm::World& world);

/// The least step between the IDs of `copies` copies of all particles that keeps their ranges apart.
std::uint64_t id_stride(const Particles& particles, int copies, const comm::World& world);

}  // namespace starling::io
