#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/untouched.hpp"
#include "domain/summary.hpp"
#include "space/cell_tree.hpp"

namespace starling::engine {

using space::TopLeafId;
using NodeId = space::CellTree::NodeId;

/// The tree as this rank knows it, with its summaries and owners. All ranks have the same down to the top
/// leaves, which are the unit of ownership, so they agree without a word on what is active and on which top
/// leaves are near. No decision that affects a result reads the owners, or where the top leaves lie in the
/// tree.
class GlobalTree {
 public:
  struct TopLeaf {
    int owner;
    std::uint32_t cells;
  };

  /// Starts anew, in the same memory. This rank's top leaves have room, and the others' of one cell are open.
  void reset(space::CellTree top, std::span<const TopLeaf> top_leaves, int rank);

  /// Adds the nodes of a top leaf, unless that has been done. It must be opened before they are used.
  void make_room(TopLeafId top_leaf);

  /// Arranges a top leaf's cells, whose summaries are then to be set. Tasks may open different top leaves.
  void open(TopLeafId top_leaf, const space::Shape& shape);

  [[nodiscard]] const space::CellTree& topology() const { return topology_; }
  const Summary& operator[](NodeId node) const { return summaries_[node]; }
  [[nodiscard]] const Summary& whole() const { return (*this)[topology_.root()]; }

  /// Counts the rounds of changes, alike on all ranks.
  using Version = std::uint64_t;
  void start_version() { ++version_; }

  /// Of its summary or its multipoles. Within another rank's top leaf, it is when the latter last came.
  [[nodiscard]] Version last_change(NodeId node) const { return nodes_[node].changed; }
  [[nodiscard]] bool has_just_changed(NodeId node) const { return last_change(node) == version_; }
  void mark_changed(NodeId node) { nodes_[node].changed = version_; }

  /// The first version with the present summary of one of this rank's cells.
  [[nodiscard]] Version last_measure(CellId cell) const { return nodes_[cell].measured; }

  void set(NodeId node, const Summary& summary);
  void merge_children(NodeId node);

  /// These take a top leaf or a node within one.
  [[nodiscard]] TopLeafId top_leaf_of(NodeId node) const { return nodes_[node].top_leaf; }
  [[nodiscard]] int owner(NodeId node) const { return top_leaves_[top_leaf_of(node)].owner; }

  /// Its place along the tree among the cells of all ranks.
  [[nodiscard]] std::uint32_t number(CellId cell) const { return nodes_[cell].number; }
  [[nodiscard]] std::uint32_t cells() const { return cells_; }

  /// Whether it is open or not.
  [[nodiscard]] std::uint32_t cells_under(TopLeafId top_leaf) const {
    return (top_leaf + 1 < top_leaves_.size() ? number(top_leaf + 1) : cells_) - number(top_leaf);
  }

  /// From a cell's number. Only a cell of an open top leaf has an ID.
  [[nodiscard]] TopLeafId top_leaf_holding(std::uint32_t number) const;
  [[nodiscard]] CellId cell_numbered(std::uint32_t number) const;

  /// Its place among this rank's cells, in [0, 1).
  [[nodiscard]] float home(CellId cell) const {
    return static_cast<float>(nodes_[cell].own_number) / static_cast<float>(own_cells_.size());
  }

  /// Whether some cell at or below the node is this rank's, or is another's.
  [[nodiscard]] bool is_own(NodeId node) const { return nodes_[node].is_own; }
  [[nodiscard]] bool is_foreign(NodeId node) const { return nodes_[node].is_foreign; }

  /// These are in tree order. A top leaf that is not open has no nodes.
  [[nodiscard]] std::span<const NodeId> nodes_in(TopLeafId top_leaf) const {
    return top_leaves_[top_leaf].nodes;
  }
  [[nodiscard]] std::span<const CellId> cells_in(TopLeafId top_leaf) const {
    return top_leaves_[top_leaf].cells;
  }
  [[nodiscard]] std::span<const TopLeafId> own_top_leaves() const { return own_top_leaves_; }
  [[nodiscard]] std::span<const CellId> own_cells() const { return own_cells_; }

  /// Of two lists of cells in tree order.
  [[nodiscard]] std::vector<CellId> united(std::span<const CellId> some,
                                           std::span<const CellId> others) const;

  /// Cuts `cells`, which are in tree order, into those of each top leaf.
  [[nodiscard]] std::vector<std::span<const CellId>> by_top_leaf(std::span<const CellId> cells) const;

 private:
  struct Node {
    Version changed = 0, measured = 0;
    TopLeafId top_leaf = 0;
    std::uint32_t number = 0, own_number = 0;
    bool is_own = false, is_foreign = false;
  };

  struct Contents {
    int owner = 0;
    std::optional<NodeId> room{};
    std::vector<NodeId> nodes{};
    std::vector<CellId> cells{};

    void clear(int new_owner) {
      owner = new_owner;
      room.reset();
      nodes.clear();
      cells.clear();
    }
  };

  space::CellTree topology_;
  Untouched<Node> nodes_;  ///< Apart from the summaries, so that they stay in the cache.
  Untouched<Summary> summaries_;
  std::vector<Contents> top_leaves_;
  std::vector<TopLeafId> own_top_leaves_;
  std::vector<CellId> own_cells_;
  std::uint32_t cells_ = 0;
  Version version_ = 0;
};

}  // namespace starling::engine
