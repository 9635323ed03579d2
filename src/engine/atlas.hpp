#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/untouched.hpp"
#include "engine/summary.hpp"
#include "space/cell_tree.hpp"

namespace starling::engine {

using space::BlockId;
using NodeId = space::CellTree::NodeId;

/// The tree as this rank knows it, with its summaries and owners. All ranks have the same down to the blocks,
/// which are the unit of ownership, so they agree without a word on what is active and on which blocks are
/// near. No decision that affects a result reads the owners, or where the blocks lie in the tree.
class Atlas {
 public:
  struct Block {
    int owner;
    std::uint32_t cells;
  };

  /// Starts anew, in the same memory. This rank's blocks have room, and the others' of one cell are open.
  void reset(space::CellTree top, std::span<const Block> blocks, int rank);

  /// Adds the nodes of a block, unless that has been done. It must be opened before they are used.
  void make_room(BlockId block);

  /// Arranges a block's cells, whose summaries are then to be set. Tasks may open different blocks.
  void open(BlockId block, const space::Shape& shape);

  [[nodiscard]] const space::CellTree& tree() const { return tree_; }
  const Summary& operator[](NodeId node) const { return summaries_[node]; }
  [[nodiscard]] const Summary& whole() const { return (*this)[tree_.root()]; }

  /// Counts the rounds of changes, alike on all ranks.
  using Edition = std::uint64_t;
  void start_edition() { ++edition_; }

  /// Of its summary or its multipoles. Within another rank's block, it is when the latter last came.
  [[nodiscard]] Edition last_change(NodeId node) const { return nodes_[node].changed; }
  [[nodiscard]] bool has_just_changed(NodeId node) const { return last_change(node) == edition_; }
  void mark_changed(NodeId node) { nodes_[node].changed = edition_; }

  /// The first edition with the present summary of one of this rank's cells.
  [[nodiscard]] Edition last_measure(CellId cell) const { return nodes_[cell].measured; }

  void set(NodeId node, const Summary& summary);
  void merge_children(NodeId node);

  /// These take a block or a node within one.
  [[nodiscard]] BlockId block_of(NodeId node) const { return nodes_[node].block; }
  [[nodiscard]] int owner(NodeId node) const { return blocks_[block_of(node)].owner; }

  /// Its place along the tree among the cells of all ranks.
  [[nodiscard]] std::uint32_t number(CellId cell) const { return nodes_[cell].number; }
  [[nodiscard]] std::uint32_t cells() const { return cells_; }

  /// Whether it is open or not.
  [[nodiscard]] std::uint32_t cells_under(BlockId block) const {
    return (block + 1 < blocks_.size() ? number(block + 1) : cells_) - number(block);
  }

  /// From a cell's number. Only a cell of an open block has an ID.
  [[nodiscard]] BlockId block_holding(std::uint32_t number) const;
  [[nodiscard]] CellId cell_numbered(std::uint32_t number) const;

  /// Its place among this rank's cells, in [0, 1).
  [[nodiscard]] float home(CellId cell) const {
    return static_cast<float>(nodes_[cell].own_number) / static_cast<float>(own_cells_.size());
  }

  /// Whether some cell at or below the node is this rank's, or is another's.
  [[nodiscard]] bool is_own(NodeId node) const { return nodes_[node].is_own; }
  [[nodiscard]] bool is_foreign(NodeId node) const { return nodes_[node].is_foreign; }

  /// These are in tree order. A block that is not open has no nodes.
  [[nodiscard]] std::span<const NodeId> nodes_in(BlockId block) const { return blocks_[block].nodes; }
  [[nodiscard]] std::span<const CellId> cells_in(BlockId block) const { return blocks_[block].cells; }
  [[nodiscard]] std::span<const BlockId> own_blocks() const { return own_blocks_; }
  [[nodiscard]] std::span<const CellId> own_cells() const { return own_cells_; }

  /// Cuts `cells`, which are in tree order, into those of each block.
  [[nodiscard]] std::vector<std::span<const CellId>> by_block(std::span<const CellId> cells) const;

 private:
  struct Node {
    Edition changed = 0, measured = 0;
    BlockId block = 0;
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

  space::CellTree tree_;
  Untouched<Node> nodes_;  ///< Apart from the summaries, so that they stay in the cache.
  Untouched<Summary> summaries_;
  std::vector<Contents> blocks_;
  std::vector<BlockId> own_blocks_;
  std::vector<CellId> own_cells_;
  std::uint32_t cells_ = 0;
  Edition edition_ = 0;
};

}  // namespace starling::engine
