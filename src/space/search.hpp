#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "space/lists.hpp"
#include "space/points.hpp"

// Neighbour search for a batch of nearby particles, the targets. It narrows in stages: from the cells
// around the batch to the chunks that each group of 16 targets meets, from those to the group's candidates,
// and then to each list.
namespace starling::space {

/// One periodic image of a cell.
struct Source {
  const Points* points;
  Vec3d shift;
  const float* reach;  ///< Per point: points->reach, or others that exceed those by at most `growth` times.
  float growth = 1;
};

struct Target {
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
  float radius = 0;  ///< No target reaches further from the origin.
  std::vector<Segment> segments;
  std::vector<std::uint32_t> index;  ///< Within the source.

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(index.size()); }
};

struct SearchScratch {
  struct Candidates {
    simd::Buffer<float> x, y, z, squared_reach;
    simd::Buffer<std::uint32_t> index;
    std::uint32_t count = 0;

    void make_room(std::size_t size) { simd::make_room(size, x, y, z, squared_reach, index); }
  };

  /// The sources' chunks that are near the batch.
  struct Chunks {
    Candidates centres;
    simd::Buffer<float> half_x, half_y, half_z;

    /// At first, whether a group has picked the chunk. Then, where its points start among the batch's
    /// candidates.
    simd::Buffer<std::uint32_t> starts;
    simd::Buffer<std::uint32_t> picked;  ///< Group by group.
    std::vector<std::uint32_t> picked_starts;

    void make_room(std::size_t size) {
      centres.make_room(size);
      simd::make_room(size, half_x, half_y, half_z, starts);
    }
  };

  Chunks chunks;
  Candidates batch, group;
  std::vector<Tile::Segment> segments;  ///< Of the batch's chunks, and then of its candidates.
  simd::Buffer<std::uint32_t> picked;
  simd::Buffer<std::uint32_t> places;  ///< In the tile, of the batch's candidates.
  Matches<std::uint32_t> matches;      ///< Of the last search.
};

/// Finds, for each target, the points that are nearer than the larger of the two reaches.
void find_neighbours(std::span<const Source> sources, std::span<const Target> targets, SearchScratch& scratch,
                     Tile& tile, Lists& lists);

}  // namespace starling::space
