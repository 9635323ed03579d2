#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "base/untouched.hpp"
#include "comm/bytes.hpp"
#include "comm/native.hpp"
#include "tasks/graph.hpp"

namespace starling::comm {

/// For MPI to fill. Clearing it first would hold up all other traffic.
using Room = Untouched<std::byte>;

struct Message {
  int peer = 0;
  std::uint32_t number = 0;  ///< Among the messages from its sender to its receiver.
  tasks::TaskId event = 0;   ///< Reported once it has left, or has arrived.

  // Of one that is sent, and of one that is received. The tasks free all this, and not the graph's one
  // thread.
  std::function<void(Bytes&)> pack{};
  Bytes bytes{};
  std::function<void(std::span<const std::byte>)> unpack{};
  Room arrived{};
};

/// The MPI side of a Mailbox. Messages are added before the run; during it, any thread may call send(),
/// vote() and poll().
///
/// MPI slows down far more than linearly with the requests in flight, so they are capped. That cannot
/// deadlock: sends and receives have a cap each, and a receive is posted only for a message that has been
/// probed, so it ends whatever tasks are waiting.
///
/// A peer is probed only while it owes messages. MPI keeps one sender's messages in order, so those of its
/// next graph or collective stay where they are.
class Traffic {
 public:
  explicit Traffic(const World& world);
  ~Traffic();

  Traffic(const Traffic&) = delete;
  Traffic& operator=(const Traffic&) = delete;

  Message& add_outgoing(int peer);
  Message& add_incoming(int peer);
  void add_vote(tasks::TaskId event, bool& answer);

  /// Only after a run that has ended without an error.
  void clear();

  void send(Message& message);
  void vote(bool mine);
  void poll(std::vector<tasks::TaskId>& happened);

 private:
  struct Peer {
    std::uint32_t outgoing = 0;
    std::vector<Message*> incoming;
    std::size_t probed = 0;
  };

  /// One request. It owns the memory that MPI is using.
  struct Transfer {
    enum class Kind : std::uint8_t { send, receive, vote };
    Kind kind;
    int peer = 0, tag = 0;
    tasks::TaskId event = 0;  ///< Unused by a receive, whose message may be known only by its contents.
    Bytes bytes{};
    Room room{};  ///< Of a receive.
  };

  Peer& peer_at(int rank);
  Message& add_message(int peer, std::size_t number);
  MPI_Request* start(Transfer transfer);
  void post_sends();
  void post_receives();
  bool post_receive(int rank);
  void collect(std::vector<tasks::TaskId>& happened);
  tasks::TaskId finish(Transfer transfer);

  World world_;
  std::deque<Message> messages_;  ///< The first `in_use_` are of this run. A run leaves them all empty.
  std::size_t in_use_ = 0;
  std::map<int, Peer> peers_;
  tasks::TaskId vote_event_ = 0;
  bool* answer_ = nullptr;

  std::mutex mutex_;             ///< Guards every MPI call, and all that changes during the run.
  std::deque<Message*> packed_;  ///< Held back by the cap.
  std::deque<int> owing_;        ///< Ranks with messages yet to be probed, in the order of their turns.
  std::size_t sending_ = 0, receiving_ = 0;
  std::vector<Transfer> transfers_;
  std::vector<MPI_Request> requests_;  ///< One for each transfer.
  std::vector<int> completed_;
};

}  // namespace starling::comm
