#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <thread>

#include "comm/world.hpp"

namespace starling::comm {

/// While it lives, it tells the watchdog what this rank is waiting for, and from which `rank` if from one.
/// `what` is a literal.
class Waiting {
 public:
  explicit Waiting(const char* what, int rank = -1);
  ~Waiting();

  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;

  /// The same for a wait that has no scope. It holds until the next note.
  static void note(const char* what, int rank);

  /// The time in scoped waits so far. All are on the main thread.
  static double seconds();

 private:
  const char* outer_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Ends the job when a rank stops answering.
///
/// A silent rank may be dead or merely busy, and MPI cannot tell which: only one thread may call it, and
/// that one may be inside a long write. So each rank has a thread that, while the rank is at a standstill,
/// rewrites a file: its pulse. It fails if the next rank has no pulse during such a standstill.
class Watchdog {
 public:
  using Seconds = std::chrono::duration<double>;

  /// Collective. It does nothing on one rank, and does not watch with a `timeout` of 0.
  Watchdog(const World& world, Seconds timeout);

  /// No rank may stop its pulse while another can still be busy, so this must follow a collective.
  ~Watchdog();

  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  /// Whether it cannot watch, since the ranks share no working directory that they can write to.
  [[nodiscard]] bool is_blind() const { return blind_; }

  /// Of the ranks that are about to end the job, one returns at once, to say why. The others are held until
  /// it has had time to end them.
  void await_turn_to_report() const;

 private:
  [[nodiscard]] int next_rank() const { return (world_.rank() + 1) % world_.size(); }
  void beat(std::uint64_t count) const;
  [[nodiscard]] std::string pulse_of(int rank) const;
  void watch();
  [[noreturn]] void fail() const;

  World world_;
  Seconds timeout_;
  bool blind_ = false;

  std::mutex mutex_;
  std::condition_variable dismissed_;
  bool is_dismissed_ = false;
  std::thread thread_;
};

}  // namespace starling::comm
