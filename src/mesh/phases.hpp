#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "comm/mailbox.hpp"
#include "mesh/slabs.hpp"
#include "tasks/graph.hpp"

namespace starling::mesh {

/// The allocator keeps smaller arrays for the next solve. The pages of larger ones go back to the system.
inline constexpr std::size_t most_kept_bytes = 24 << 20;

/// Adds tasks and messages to a graph in phases, each of which waits for the one before on this rank alone.
/// They are all urgent: other ranks wait for them, and the graph's other work is what fills the waits.
class Phases {
 public:
  Phases(tasks::Graph& graph, comm::Mailbox& mailbox) : graph_(graph), mailbox_(mailbox) {}

  tasks::TaskId add(tasks::Task task, std::function<void()> body);

  /// Calls `body` for every index of this rank's slab, at `cost` nanoseconds for each point of a plane.
  void add_over_slab(const char* kind, float cost, const Slabs& slabs, const std::function<void(int)>& body);

  void send(int peer, std::function<void(comm::Bytes&)> pack);
  void receive(int peer, std::function<void(std::span<const std::byte>)> unpack);

  /// Ends the phase. `then` runs between it and the next.
  void end(std::function<void()> then = [] {});

  /// The same, where `then` frees some `arrays`. All threads first hand back the pages of the large ones.
  void end_and_free(const std::vector<std::span<std::byte>>& arrays, std::function<void()> then);

 private:
  tasks::TaskId enter(tasks::TaskId task);

  tasks::Graph& graph_;
  comm::Mailbox& mailbox_;
  std::optional<tasks::TaskId> previous_;
  std::vector<tasks::TaskId> current_;
};

}  // namespace starling::mesh
