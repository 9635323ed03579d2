#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "comm/bytes.hpp"
#include "comm/message_tasks.hpp"
#include "comm/world.hpp"
#include "tasks/scheduler.hpp"

namespace starling::comm {

class Traffic;

/// Messages as tasks of one graph. The k-th send to a peer meets that peer's k-th receive from this rank,
/// whatever the order in which they run. Every send must have its receive in the peer's matching graph.
///
/// A mailbox serves one run, as that run's Poller, until it is cleared. One without messages allocates
/// nothing.
class Mailbox : public tasks::Poller {
 public:
  Mailbox(const World& world, tasks::Graph& graph);
  ~Mailbox() override;

  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  /// Returns the task that packs and posts the message: make it depend on the data's writers.
  tasks::TaskId send(int peer, std::function<void(Bytes&)> pack, Haste haste = Haste::hurries);

  /// Returns the task that unpacks the message on arrival: make the data's readers depend on it.
  tasks::TaskId receive(int peer, std::function<void(std::span<const std::byte>)> unpack);

  /// Whether `mine` holds on any rank, asked once the tasks `after` have ended. Returns the task after
  /// which `answer` is set. At most once in a graph, and on every rank.
  tasks::TaskId any(std::span<const tasks::TaskId> after, std::function<bool()> mine, bool& answer);

  /// For another run, after one that has ended without an error. It keeps its memory.
  void clear();

  void poll(std::vector<tasks::TaskId>& happened) override;

 private:
  Traffic& traffic();

  World world_;
  tasks::Graph* graph_;
  std::unique_ptr<Traffic> traffic_;
};

/// A graph and its mailbox, to be filled anew at every step.
struct Post {
  explicit Post(const World& world) : mailbox(world, graph) {}

  void clear() {
    graph.clear();
    mailbox.clear();
  }

  tasks::Graph graph;
  Mailbox mailbox;
};

}  // namespace starling::comm
