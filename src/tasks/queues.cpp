#include "tasks/queues.hpp"

#include <algorithm>

#include "numa/placement.hpp"

namespace starling::tasks {

std::optional<Ticket> Queues::Queue::take() {
  if (!stocked) return std::nullopt;
  const std::lock_guard lock(mutex);
  if (tickets.empty()) return std::nullopt;
  const Ticket ticket = tickets.take_lowest();
  if (tickets.empty()) stocked = false;
  return ticket;
}

bool Queues::Queue::wake() {
  if (!asleep || !asleep.exchange(false)) return false;
  // Once the mutex has been free, the sleeper either is waiting or will see the flag.
  {
    const std::lock_guard lock(sleep_mutex);
  }
  alarm.notify_one();
  return true;
}

Queues::Queues(std::span<const unsigned> nodes, Stealing stealing) : queues_(nodes.size()) {
  for (WorkerId worker = 0; worker < nodes.size(); ++worker) {
    queues_[worker].victims = victims_of(worker, nodes, stealing);
    queues_[worker].node = nodes[worker];
  }
}

void Queues::open(std::size_t limit, bool alone) {
  alone_ = alone;
  for (Queue& queue : std::span(queues_).first(alone ? 1 : queues_.size())) {
    queue.tickets.reset(limit);
    queue.stocked.store(false, std::memory_order_relaxed);
  }
  closed_ = false;
}

void Queues::close() {
  closed_ = true;
  if (sleepers_ == 0) return;
  for (Queue& queue : queues_) queue.wake();
}

void Queues::stock(float home, Ticket ticket) {
  Queue& queue = queues_[alone_ ? 0 : numa::worker_at(home, queues_.size())];
  queue.tickets.insert(ticket);
  queue.stocked.store(true, std::memory_order_relaxed);
}

void Queues::push(float home, Ticket ticket) {
  if (alone_) return stock(home, ticket);
  Queue& queue = queues_[numa::worker_at(home, queues_.size())];
  {
    const std::lock_guard lock(queue.mutex);
    if (queue.tickets.empty()) queue.stocked = true;
    queue.tickets.insert(ticket);
  }
  if (sleepers_ == 0 || queue.wake()) return;
  for (const WorkerId thief : queue.victims) {
    if (queues_[thief].wake()) return;
  }
}

std::optional<Ticket> Queues::pop(WorkerId worker) {
  Queue& own = queues_[worker];
  if (alone_) return own.tickets.empty() ? std::nullopt : std::optional(own.tickets.take_lowest());

  if (const auto ticket = own.take()) return ticket;
  for (const WorkerId victim : own.victims) {
    if (const auto ticket = queues_[victim].take()) {
      ++(queues_[victim].node == own.node ? own.steals.local : own.steals.remote);
      return ticket;
    }
  }
  return std::nullopt;
}

Steals Queues::steals() const {
  Steals all;
  for (const Queue& queue : queues_) {
    all.local += queue.steals.local;
    all.remote += queue.steals.remote;
  }
  return all;
}

bool Queues::has_work_for(const Queue& own) const {
  if (alone_) return !own.tickets.empty();
  return own.stocked ||
         std::ranges::any_of(own.victims, [&](WorkerId victim) { return queues_[victim].stocked.load(); });
}

void Queues::sleep(WorkerId worker, std::optional<std::chrono::microseconds> limit) {
  Queue& own = queues_[worker];
  own.asleep = true;
  ++sleepers_;
  if (!closed_ && !has_work_for(own)) {
    const auto woken = [&] { return !own.asleep; };
    std::unique_lock lock(own.sleep_mutex);
    if (limit) {
      own.alarm.wait_for(lock, *limit, woken);
    } else {
      own.alarm.wait(lock, woken);
    }
  }
  own.asleep = false;
  --sleepers_;
}

}  // namespace starling::tasks
