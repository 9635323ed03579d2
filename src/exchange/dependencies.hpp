#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "exchange/data_id.hpp"
#include "space/cell_tree.hpp"

namespace starling::engine {

/// The rule by which tasks wait for each other: a task waits for the last writer of all that it reads or
/// writes. The step and the scaling model both build their graphs with it.
///
/// A node is a cell, a rank's copy of a cell, or a top leaf that stands for all its cells.
class Dependencies {
 public:
  using Node = space::CellTree::NodeId;
  using Task = std::uint32_t;

  /// What a task reads of other cells.
  struct Sources {
    std::span<const Node> copies;  ///< Of other ranks' cells. A receive is their writer.
    std::span<const Node> own;
  };

  /// Starts a graph. The last one had so many `tasks`, which numbering alone outdates.
  void begin(std::size_t tasks) {
    earlier_tasks_ += tasks;
    for (Writers& writers : data_) writers.are_local = false;
  }

  /// Makes room, which set_writer() needs.
  void fit(DataId data, std::size_t nodes) {
    data_.resize(std::max(data_.size(), index(data) + 1));
    std::vector<std::uint64_t>& last = data_[index(data)].last;
    last.resize(std::max(last.size(), nodes));
  }

  /// From any thread, for different nodes.
  void set_writer(DataId data, Node node, Task task) {
    data_[index(data)].last[node] = earlier_tasks_ + task;
  }

  /// After a stage whose tasks write the data. Until then only copies have writers, which spares the search.
  void mark_written(DataId data) { data_[index(data)].are_local = true; }
  [[nodiscard]] bool is_written(DataId data) const { return data_[index(data)].are_local; }

  /// Calls `wait(task)` if the node has a writer in this graph.
  void wait_for(DataId data, Node node, const auto& wait) const {
    const std::vector<std::uint64_t>& last = data_[index(data)].last;
    if (node < last.size() && last[node] >= earlier_tasks_)
      wait(static_cast<Task>(last[node] - earlier_tasks_));
  }

  /// The same for all that a task of the `stage` on a `cell` must wait for. `sources_of(read)` gives Sources.
  void wait_for_accesses(const auto& stage, Node cell, const auto& sources_of, const auto& wait) const {
    for (const auto& read : stage.reads) {
      if (!read.is_of_sources()) {
        wait_for(read.data, cell, wait);
        continue;
      }
      const Sources sources = sources_of(read);
      for (const Node copy : sources.copies) wait_for(read.data, copy, wait);
      if (!is_written(read.data)) continue;
      for (const Node source : sources.own) wait_for(read.data, source, wait);
    }
    for (const DataId data : stage.writes) wait_for(data, cell, wait);
  }

 private:
  struct Writers {
    std::vector<std::uint64_t> last;  ///< By node: a task, plus the `earlier_tasks_` of its graph.
    bool are_local = false;
  };

  static std::size_t index(DataId data) { return static_cast<std::size_t>(data); }

  std::vector<Writers> data_;
  std::uint64_t earlier_tasks_ = 1;
};

}  // namespace starling::engine
