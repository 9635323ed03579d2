#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "base/lazy_array.hpp"
#include "base/untouched.hpp"
#include "fmm/expansion.hpp"
#include "simd/column.hpp"
#include "space/cell_tree.hpp"
#include "space/points.hpp"

namespace starling::fmm {

/// The highest degree of the moments, and the total degree in source and target to which the field is exact.
inline constexpr int order = 5;
inline constexpr std::uint32_t leaf_size = 32;

/// The size of a node without moments, which no opening test accepts.
inline constexpr float boundless = std::numeric_limits<float>::infinity();

/// A cell's particles in k-d order, at one time. Before and after it they move in straight lines.
struct Sources {
  std::uint32_t count = 0;
  double time = 0;
  space::Coordinates position;
  struct {
    simd::Buffer<float> x, y, z;
  } velocity;
  simd::Column mass;
  simd::Column softening;  ///< The distance within which the force is not Newton's.

  [[nodiscard]] Vec3f velocity_of(std::size_t i) const {
    return {velocity.x[i], velocity.y[i], velocity.z[i]};
  }

  /// If the writer says that they need not drift, they are of use at their own time only.
  void list_fields(auto& archive, bool drifts) {
    archive(drifts, count, time, position.x, position.y, position.z);
    if (drifts) archive(velocity.x, velocity.y, velocity.z);
    mass.list_fields(archive);
    softening.list_fields(archive);
  }
};

/// What the opening test needs, as five quads. Away from its own time a node moves and swells, and keeps its
/// moments.
struct alignas(16) Node {
  Vec3f centre_high;  ///< The centre of mass is the sum of two floats, which lanes subtract separately.
  float radius = 0;
  Vec3f centre_low;
  float size = 0;  ///< The mass-weighted sixth-power mean distance from the centre, which sets the error.
  Vec3f velocity;
  float swelling = 0;  ///< No particle moves faster, relative to the centre.
  float mass = 0;
  float softening = 0;  ///< The largest.
  float time = 0;
  float count = 0;
  Vec3f half{};  ///< The half-sides of a box about the centre that holds its particles.

  [[nodiscard]] Vec3d centre() const { return centre_high.as<double>() + centre_low.as<double>(); }
  void set_centre(const Vec3d& centre) {
    // Not a round trip through float, which GCC 12's vectoriser leaves out.
    const auto shorten = [](double x) {
      return std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) >> 29U << 29U);
    };
    const Vec3d high{shorten(centre.x), shorten(centre.y), shorten(centre.z)};
    centre_high = high.as<float>();
    centre_low = (centre - high).as<float>();
  }

  /// The unit of length of its moments.
  [[nodiscard]] float scale() const { return std::max(radius, softening); }
};

struct alignas(16) Moments {
  Expansion<float, order> terms;
};

using NodeId = space::CellTree::NodeId;

/// The source nodes that a rank knows: first those of the cell tree, then the subtrees of its own cells and
/// of those that it imports.
class Forest {
 public:
  /// The two children of a node, or a leaf's cell and the first of its particles.
  struct Link {
    std::uint32_t first = 0, second = 0;
  };

  /// Nodes of a larger radius, and those above them, will get no moments. Near the range of the force, they
  /// would seldom be accepted anyway.
  void limit_moments_to(float radius) { widest_ = radius; }

  /// Starts with the tree's nodes, and reserves those for about this many `particles`.
  void reset(const space::CellTree& tree, std::size_t particles = 0);

  /// Makes room for the nodes that the tree has gained. Not while tasks use the forest.
  void follow(const space::CellTree& tree);

  /// Makes room, once, for the subtree of a cell of `count` particles. Not while tasks use the forest.
  void plant(space::CellId cell, std::uint32_t count);

  /// The same for another rank's cell, whose node this one has.
  void plant_copy(space::CellId cell) {
    if (subtrees_[cell].end == 0) plant(cell, static_cast<std::uint32_t>(nodes_[cell].count));
  }

  /// P2M and M2M within a planted cell, from its sources.
  void build(space::CellId cell);

  /// Frees the sources of some cells, and hands the memory of their subtrees to `release`, which may wipe it.
  /// They must be built again before they are opened.
  void discard(std::span<const space::CellId> cells, void (*release)(std::span<std::byte>));

  /// M2M for a node of the tree, at the earlier of its children's times.
  void merge(NodeId id, const std::array<NodeId, 2>& children);

  /// One node, as another rank needs it.
  void list_node(NodeId id, auto& archive) {
    archive(nodes_[id]);
    if (has_moments(id)) archive(moments_[id]);
  }

  /// They outlast reset(), until they are forgotten.
  Sources& sources(space::CellId cell) { return sources_[cell]; }
  [[nodiscard]] const Sources& sources(space::CellId cell) const { return sources_[cell]; }
  void forget_sources(space::CellId cell) { sources_.forget(cell); }

  /// Everything that another rank needs in order to open a planted cell.
  void list_fields(space::CellId cell, auto& archive, bool drifts) {
    link_once(cell);
    sources_[cell].list_fields(archive, drifts);
    for (NodeId id = subtrees_[cell].root; id < subtrees_[cell].end; ++id) list_node(id, archive);
  }

  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
  [[nodiscard]] std::span<const Moments> moments() const { return moments_; }
  [[nodiscard]] const Link& link(NodeId id) const { return links_[id]; }

 private:
  struct Subtree {
    NodeId root = 0, end = 0;
    std::uint32_t count = 0;
    bool is_linked = false;
  };

  void link_once(space::CellId cell);
  NodeId link_nodes(space::CellId cell, space::Range range, NodeId& next);
  void build_node(const Sources& sources, NodeId id, space::Range range);

  [[nodiscard]] bool has_moments(NodeId id) const { return nodes_[id].size < boundless; }

  /// Returns whether the node gets moments, and makes it boundless if not.
  bool add_children(NodeId id, const std::array<NodeId, 2>& children);

  Untouched<Node> nodes_;
  Untouched<Moments> moments_;
  Untouched<Link> links_;
  std::vector<Subtree> subtrees_;  ///< By node of the tree.
  LazyArray<Sources> sources_;     ///< Likewise.
  NodeId top_ = 0;                 ///< Where the subtrees begin.
  float widest_ = boundless;
};

}  // namespace starling::fmm
