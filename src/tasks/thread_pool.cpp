#include "tasks/thread_pool.hpp"

#include <chrono>
#include <system_error>

#include "base/error.hpp"

namespace starling::tasks {
namespace {

/// Waits a little without sleeping. Graphs often follow each other sooner than a sleeper can be woken.
void linger(const auto& is_over) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!is_over() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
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
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  offered_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(const Job& job) {
  std::unique_lock lock(mutex_);
  job_ = &job;
  ++jobs_offered_;
  lock.unlock();
  offered_.notify_all();

  job(0);
  linger([&] { return busy_ == 0; });

  lock.lock();
  job_ = nullptr;
  returned_.wait(lock, [&] { return busy_ == 0; });
}

void ThreadPool::serve(WorkerId worker) {
  std::uint64_t last_taken = 0;
  std::unique_lock lock(mutex_);
  while (true) {
    offered_.wait(lock, [&] { return stopping_ || (job_ != nullptr && last_taken != jobs_offered_); });
    if (stopping_) return;
    last_taken = jobs_offered_;
    const Job& job = *job_;
    ++busy_;
    lock.unlock();
    job(worker);
    lock.lock();
    if (--busy_ == 0) returned_.notify_one();
    lock.unlock();
    linger([&] { return last_taken != jobs_offered_; });
    lock.lock();
  }
}

}  // namespace starling::tasks
