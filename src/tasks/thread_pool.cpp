#include "tasks/thread_pool.hpp"

#include <chrono>
#include <system_error>

#include "base/error.hpp"

namespace starling::tasks {
namespace {

/// It does not sleep at once: graphs often follow each other sooner than a sleeper can be woken.
void await_change(const std::atomic<std::uint32_t>& value, std::uint32_t from) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (value == from && std::chrono::steady_clock::now() < end) std::this_thread::yield();
  value.wait(from);
}

}  // namespace

ThreadPool::ThreadPool(unsigned workers, numa::Pinning pinning) : nodes_(workers, 0) {
  if (workers == 0) throw InputError("The number of threads must be at least 1.");
  try {
    for (WorkerId worker = 1; worker < workers; ++worker)
      threads_.emplace_back(&ThreadPool::serve, this, worker);
    if (pinning == numa::Pinning::none) return;

    numa::Machine& machine = machine_.emplace();
    const std::vector<numa::Place> places = numa::place_threads(machine.topology(), pinning, workers);
    machine.bind_caller(places[0]);
    for (WorkerId worker = 1; worker < workers; ++worker) machine.bind(threads_[worker - 1], places[worker]);
    for (WorkerId worker = 0; worker < workers; ++worker) nodes_[worker] = places[worker].numa_node;
    for (const numa::Place& place : places) system_nodes_.of_worker.push_back(machine.system_node(place));
    system_nodes_.of_mask = machine.system_nodes();
  } catch (const std::system_error& error) {
    stop();
    throw RunError("Cannot start {} threads: {}. Lower --threads.", workers, error.code().message());
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  stopping_ = true;
  offer_ += 2;
  offer_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(const Job& job) {
  job_ = &job;
  ++offer_;
  offer_.notify_all();
  job(0);
  ++offer_;
  while (const std::uint32_t busy = busy_) await_change(busy_, busy);
}

// A worker counts itself busy and then looks at the offer, and run() ends the offer and then looks for the
// busy.
void ThreadPool::serve(WorkerId worker) {
  for (std::uint32_t offer = offer_; !stopping_; offer = offer_) {
    if (offer % 2 == 1) {
      ++busy_;
      if (offer_ == offer) (*job_)(worker);
      if (--busy_ == 0) busy_.notify_one();
    }
    await_change(offer_, offer);
  }
}

}  // namespace starling::tasks
