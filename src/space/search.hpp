#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "space/points.hpp"

// Neighbour search for a batch of nearby particles, the sinks. It narrows in three stages: from the cells
// around the batch to its candidates, from those to the candidates of a group of 16 sinks, and then to each
// list.
namespace starling::space {

/// One periodic image of a cell.
struct Source {
  const Points* points;
  Vec3d shift;
  const float* reach;  ///< Per point: points->reach, or others that exceed those by at most `growth` times.
  float growth = 1;
};

struct Sink {
  Vec3d position;
  float reach;
};

/// The neighbours of a batch, source by source.
struct Tile {
  struct Segment {
    std::uint32_t source;
    std::uint32_t end;  ///< In `index`. It starts where the one before ends.
  };

  Vec3d origin;
  float radius = 0;  ///< No sink reaches further from the origin.
  std::vector<Segment> segments;
  std::vector<std::uint32_t> index;  ///< Within the source.

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(index.size()); }
};

/// Each sink's neighbours as places in the tile, in rising order and itself included. The lists of a vector
/// of sinks are interleaved, so that row k holds the k-th neighbour of each. Those shorter than the longest
/// go on with the place one past the tile's end.
struct Lists {
  /// An entry is a place times this, which saves the loops a shift for every neighbour.
  static constexpr std::uint32_t unit = sizeof(simd::Quad);

  std::uint32_t lanes = 0;
  simd::Buffer<std::uint32_t> entries;
  std::vector<std::uint32_t> starts;  ///< One for each vector of sinks, and the end of the last.

  [[nodiscard]] std::span<const std::uint32_t> rows(std::size_t vector) const {
    return {entries.data() + starts[vector], entries.data() + starts[vector + 1]};
  }
};

struct SearchScratch {
  struct Candidates {
    simd::Buffer<float> x, y, z, squared_reach;
    simd::Buffer<std::uint32_t> index;
    std::uint32_t count = 0;

    void make_room(std::size_t size) { simd::make_room(size, x, y, z, squared_reach, index); }
  };
  Candidates batch, group;
  std::vector<Tile::Segment> segments;  ///< Of the batch's candidates.
  simd::Buffer<std::uint32_t> picked;

  // The groups' candidates, in whole vectors, one group after another.
  std::vector<std::uint32_t> group_starts;
  simd::Buffer<std::uint32_t> members;  ///< Their numbers among the batch's.
  simd::Buffer<simd::MaskBits> hits;    ///< For each vector, the neighbours of each of the group's sinks.

  simd::Buffer<std::uint32_t> entries;  ///< For each of the batch's candidates, what stands for it in a list.
  simd::Buffer<simd::Quad> found;       ///< It holds integers.
};

/// Finds, for each sink, the points that are nearer than the larger of the two reaches.
void find_neighbours(std::span<const Source> sources, std::span<const Sink> sinks, SearchScratch& scratch,
                     Tile& tile, Lists& lists);

}  // namespace starling::space
