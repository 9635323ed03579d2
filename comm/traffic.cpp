#include "comm/traffic.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "comm/watchdog.hpp"

namespace starling::comm {
namespace {

constexpr std::size_t most_in_flight = 128;    // In each direction.
constexpr std::size_t most_peers_probed = 32;  // In one poll, which delays a worker's next task.

/// A message's tag is its number; from this one on, the number follows the contents.
constexpr int last_tag = first_transpose_tag - 1;

int attach_number(Bytes& bytes, std::uint32_t number) {
  if (number < last_tag) return static_cast<int>(number);
  Writer{bytes}(number);
  return last_tag;
}

std::uint32_t detach_number(Room& bytes, int tag) {
  auto number = static_cast<std::uint32_t>(tag);
  if (tag == last_tag) {
    Reader(std::span(bytes).last(sizeof number))(number);
    bytes.resize(bytes.size() - sizeof number);
  }
  return number;
}

}  // namespace

Traffic::Traffic(const World& world) : world_(world) {}

Traffic::~Traffic() {
  // Transfers are left only when a task has thrown. MPI may use their memory until the process ends.
  static std::vector<std::vector<Transfer>> abandoned;
  if (!transfers_.empty()) abandoned.push_back(std::move(transfers_));
}

Traffic::Peer& Traffic::peer_at(int rank) {
  if (rank < 0 || rank >= world_.size()) throw RunError("There is no rank {} among {}.", rank, world_.size());
  return peers_[rank];
}

Message& Traffic::add_message(int peer, std::size_t number) {
  if (in_use_ == messages_.size()) messages_.emplace_back();
  Message& message = messages_[in_use_++];
  message.peer = peer;
  message.number = static_cast<std::uint32_t>(number);
  return message;
}

Message& Traffic::add_outgoing(int peer) { return add_message(peer, peer_at(peer).outgoing++); }

Message& Traffic::add_incoming(int peer) {
  std::vector<Message*>& incoming = peer_at(peer).incoming;
  if (incoming.empty()) owing_.push_back(peer);
  return *incoming.emplace_back(&add_message(peer, incoming.size()));
}

void Traffic::clear() {
  in_use_ = 0;
  answer_ = nullptr;
  for (auto& [rank, peer] : peers_) {
    peer.incoming.clear();
    peer.probed = peer.outgoing = 0;
  }
}

void Traffic::add_vote(tasks::TaskId event, bool& answer) {
  if (answer_ != nullptr) throw RunError("A graph can hold only one vote among the ranks.");
  vote_event_ = event;
  answer_ = &answer;
}

void Traffic::send(Message& message) {
  const std::scoped_lock lock(mutex_);
  packed_.push_back(&message);
  post_sends();
}

void Traffic::vote(bool mine) {
  const std::scoped_lock lock(mutex_);
  Bytes ballot{static_cast<std::byte>(mine)};
  std::byte* const data = ballot.data();
  MPI_Iallreduce(MPI_IN_PLACE, data, 1, MPI_BYTE, MPI_BOR, native(world_),
                 start({.kind = Transfer::Kind::vote, .event = vote_event_, .bytes = std::move(ballot)}));
}

void Traffic::poll(std::vector<tasks::TaskId>& happened) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  post_receives();
  collect(happened);
  post_sends();
  const bool waits = !owing_.empty() || !requests_.empty();
  Waiting::note(waits ? "messages" : nullptr, owing_.empty() ? -1 : owing_.front());
}

MPI_Request* Traffic::start(Transfer transfer) {
  transfers_.push_back(std::move(transfer));
  return &requests_.emplace_back(MPI_REQUEST_NULL);
}

void Traffic::post_sends() {
  for (; !packed_.empty() && sending_ < most_in_flight; packed_.pop_front(), ++sending_) {
    Message& message = *packed_.front();
    const int tag = attach_number(message.bytes, message.number);
    const Extent extent(message.bytes.size());
    const std::byte* const data = message.bytes.data();
    MPI_Isend(
        data, extent.count(), extent.type(), message.peer, tag, native(world_),
        start({.kind = Transfer::Kind::send, .event = message.event, .bytes = std::move(message.bytes)}));
  }
}

void Traffic::post_receives() {
  for (std::size_t turns = std::min(owing_.size(), most_peers_probed); turns > 0; --turns) {
    const int rank = owing_.front();
    owing_.pop_front();
    Peer& peer = peers_.at(rank);
    while (peer.probed < peer.incoming.size() && receiving_ < most_in_flight && post_receive(rank)) {
      ++peer.probed;
      ++receiving_;
    }
    if (peer.probed < peer.incoming.size()) owing_.push_back(rank);
  }
}

bool Traffic::post_receive(int rank) {
  int found = 0;
  MPI_Status status;
  MPI_Iprobe(rank, MPI_ANY_TAG, native(world_), &found, &status);
  if (found == 0) return false;

  MPI_Count size = 0;
  MPI_Get_elements_x(&status, MPI_BYTE, &size);
  Room room(static_cast<std::size_t>(size));
  const Extent extent(room.size());
  std::byte* const data = room.data();
  const int tag = status.MPI_TAG;
  MPI_Irecv(data, extent.count(), extent.type(), rank, tag, native(world_),
            start({.kind = Transfer::Kind::receive, .peer = rank, .tag = tag, .room = std::move(room)}));
  return true;
}

void Traffic::collect(std::vector<tasks::TaskId>& happened) {
  if (requests_.empty()) return;
  int count = 0;
  completed_.resize(requests_.size());
  MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, completed_.data(),
               MPI_STATUSES_IGNORE);
  completed_.resize(count);

  // From the back, so that the entry that fills a gap is never a completed one.
  std::ranges::sort(completed_, std::greater{});
  for (const int index : completed_) {
    std::swap(transfers_[index], transfers_.back());
    std::swap(requests_[index], requests_.back());
    happened.push_back(finish(std::move(transfers_.back())));
    transfers_.pop_back();
    requests_.pop_back();
  }
}

tasks::TaskId Traffic::finish(Transfer transfer) {
  if (transfer.kind == Transfer::Kind::send) {
    --sending_;
    return transfer.event;
  }
  if (transfer.kind == Transfer::Kind::vote) {
    *answer_ = transfer.bytes.front() != std::byte{0};
    return transfer.event;
  }
  --receiving_;
  const std::vector<Message*>& expected = peers_.at(transfer.peer).incoming;
  const std::uint32_t number = detach_number(transfer.room, transfer.tag);
  if (number >= expected.size()) {
    throw RunError("Rank {} sent its message number {} to rank {}, which expects only {}.", transfer.peer,
                   number + 1, world_.rank(), expected.size());
  }
  expected[number]->arrived = std::move(transfer.room);
  return expected[number]->event;
}

}  // namespace starling::comm
