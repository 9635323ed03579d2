#include "comm/mailbox.hpp"

#include <utility>

#include "comm/traffic.hpp"

namespace starling::comm {

Mailbox::Mailbox(const World& world, tasks::Graph& graph) : world_(world), graph_(&graph) {}

Mailbox::~Mailbox() = default;

tasks::TaskId Mailbox::send(int peer, std::function<void(Bytes&)> pack, Haste haste) {
  Message& message = traffic().add_outgoing(peer);
  message.pack = std::move(pack);
  const tasks::TaskId task = graph_->add(send_task(haste), [this, &message](tasks::WorkerId) {
    std::exchange(message.pack, {})(message.bytes);
    traffic_->send(message);
  });
  message.event = graph_->add_event(sending_event);
  graph_->depend(task, message.event);
  return task;
}

tasks::TaskId Mailbox::receive(int peer, std::function<void(std::span<const std::byte>)> unpack) {
  Message& message = traffic().add_incoming(peer);
  message.event = graph_->add_event(receiving_event);
  message.unpack = std::move(unpack);
  const tasks::TaskId task = graph_->add(receive_task, [&message](tasks::WorkerId) {
    const Room bytes = std::move(message.arrived);
    std::exchange(message.unpack, {})(bytes);
  });
  graph_->depend(message.event, task);
  return task;
}

tasks::TaskId Mailbox::any(std::span<const tasks::TaskId> after, std::function<bool()> mine, bool& answer) {
  const bool alone = world_.size() == 1;
  const tasks::TaskId task =
      graph_->add(vote_task, [this, alone, &answer, mine = std::move(mine)](tasks::WorkerId) {
        if (alone) {
          answer = mine();
        } else {
          traffic_->vote(mine());
        }
      });
  for (const tasks::TaskId before : after) graph_->depend(before, task);
  if (alone) return task;

  const tasks::TaskId event = graph_->add_event(voting_event);
  graph_->depend(task, event);
  traffic().add_vote(event, answer);
  return event;
}

void Mailbox::clear() {
  if (traffic_) traffic_->clear();
}

void Mailbox::poll(std::vector<tasks::TaskId>& happened) {
  if (traffic_) traffic_->poll(happened);
}

Traffic& Mailbox::traffic() {
  if (!traffic_) traffic_ = std::make_unique<Traffic>(world_);
  return *traffic_;
}

}  // namespace starling::comm
