#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simd/buffer.hpp"

// The result of a search for the neighbours of a batch of targets.
namespace starling::space {

/// Each target's neighbours as places in the tile, in rising order and itself included. The lists of a vector
/// of targets are interleaved, so that row k holds the k-th neighbour of each. Those shorter than the longest
/// go on with the place one past the tile's end.
struct Lists {
  /// An entry is a place times this, which saves the loops a shift for every neighbour.
  static constexpr std::uint32_t unit = sizeof(simd::Quad);

  std::uint32_t lanes = 0;
  simd::Buffer<std::uint32_t> entries;
  std::vector<std::uint32_t> starts;  ///< One for each vector of targets, and the end of the last.
  simd::Buffer<simd::Quad> scratch;   ///< It holds integers.

  [[nodiscard]] std::span<const std::uint32_t> rows(std::size_t vector) const {
    return {entries.data() + starts[vector], entries.data() + starts[vector + 1]};
  }
};

/// The same as a bit for each target and each candidate of its group, which is a chunk of the targets. That
/// takes half the memory.
template <class Place>
struct Matches {
  std::uint32_t targets = 0, tile_size = 0;
  std::vector<std::uint32_t>
      starts;  ///< Of each group's candidates, which fill whole vectors, and their end.
  simd::Buffer<Place> candidates;
  simd::Buffer<std::byte> hits;  ///< For each vector of candidates, a mask for each of its group's targets.
  std::size_t hit_bytes = 0;
};

/// For a tile whose places fit.
Matches<std::uint16_t> narrow(const Matches<std::uint32_t>& matches);

void make_lists(const Matches<std::uint32_t>& matches, Lists& lists);
void make_lists(const Matches<std::uint16_t>& matches, Lists& lists);

}  // namespace starling::space
