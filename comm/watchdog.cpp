#include "comm/watchdog.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <system_error>
#include <utility>

namespace starling::comm {
namespace {

namespace fs = std::filesystem;

constexpr const char* folder = ".starling-watchdog";

/// Only one rank can remove this file, and can do so even on a full disk.
constexpr const char* right_to_report = ".starling-watchdog/report";

/// Silence is counted in looks and not by the clock, so that it does not count while the whole job is
/// suspended, or the file system is.
constexpr int looks_per_timeout = 10;

std::atomic<const char*> awaited = nullptr;
std::atomic<int> awaited_rank = -1;
std::atomic<std::uint64_t> waits_ended = 0;

int open_waits = 0;
Watchdog::Seconds waited{};

fs::path pulse_file(int rank) { return fs::path(folder) / std::to_string(rank); }

}  // namespace

Waiting::Waiting(const char* what, int rank) : outer_(awaited) {
  note(what, rank);
  ++open_waits;
}

Waiting::~Waiting() {
  note(outer_, -1);
  if (--open_waits == 0) waited += std::chrono::steady_clock::now() - start_;
  waits_ended.fetch_add(1, std::memory_order_relaxed);
}

double Waiting::seconds() { return waited.count(); }

void Waiting::note(const char* what, int rank) {
  awaited.store(what, std::memory_order_relaxed);
  awaited_rank.store(rank, std::memory_order_relaxed);
}

Watchdog::Watchdog(const World& world, Seconds timeout) : world_(world), timeout_(timeout) {
  if (world.size() == 1) return;
  world.together([&] {
    if (world.rank() != 0) return;
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    fs::create_directory(folder, ignored);
    std::ofstream{right_to_report};
  });
  if (timeout <= Seconds::zero()) return;
  world.together([&] { beat(0); });
  std::uint64_t unseen = pulse_of(next_rank()).empty() ? 1 : 0;
  world.sum({&unseen, 1});
  blind_ = unseen > 0;
  if (!blind_) thread_ = std::thread(&Watchdog::watch, this);
}

Watchdog::~Watchdog() {
  if (world_.size() == 1) return;
  {
    const std::scoped_lock lock(mutex_);
    is_dismissed_ = true;
  }
  dismissed_.notify_one();
  if (thread_.joinable()) thread_.join();
  std::error_code ignored;
  fs::remove(pulse_file(world_.rank()), ignored);
  if (world_.rank() == 0) fs::remove(right_to_report, ignored);
  fs::remove(folder, ignored);
}

void Watchdog::await_turn_to_report() const {
  std::error_code fault;
  if (world_.size() == 1 || fs::remove(right_to_report, fault)) return;
  if (world_.rank() == 0 && !fs::exists(folder, fault)) return;
  std::this_thread::sleep_for(Seconds(10));
}

void Watchdog::beat(std::uint64_t count) const {
  // In place, so that a disk that has filled up since the first beat takes the others.
  const fs::path path = pulse_file(world_.rank());
  std::ofstream(path, count == 0 ? std::ios::out : std::ios::in | std::ios::out) << count << '\n';
}

std::string Watchdog::pulse_of(int rank) const {
  std::string pulse;
  std::ifstream(pulse_file(rank)) >> pulse;
  return pulse;
}

// Nearly every wait is for all ranks, so when one rank is at a standstill, the others soon are.
void Watchdog::watch() {
  std::uint64_t progress = 0, beats = 0;
  std::string pulse;
  int silent_looks = 0;
  std::unique_lock lock(mutex_);
  while (!dismissed_.wait_for(lock, timeout_ / looks_per_timeout, [&] { return is_dismissed_; })) {
    if (const std::uint64_t now = waits_ended; std::exchange(progress, now) != now) {
      silent_looks = 0;
      continue;
    }
    beat(++beats);
    const std::string latest = pulse_of(next_rank());
    // A pulse that cannot be read is a fault of the file system, and no evidence.
    silent_looks = !latest.empty() && latest == std::exchange(pulse, latest) ? silent_looks + 1 : 0;
    if (silent_looks == looks_per_timeout) fail();
  }
}

void Watchdog::fail() const {
  const char* what = awaited;
  std::string state = what != nullptr ? fmt::format("waits for {}", what) : "is at work";
  if (const int rank = awaited_rank; rank >= 0) state += fmt::format(" from rank {}", rank);
  await_turn_to_report();
  fmt::print(stderr,
             "starling: error: Rank {} has shown no sign of life for {:g} s, while rank {} {}. Check its "
             "host, and go on from the last checkpoint with --restart.\n",
             next_rank(), timeout_.count(), world_.rank(), state);
  std::_Exit(1);  // This thread must not call MPI. The launcher ends the other ranks.
}

}  // namespace starling::comm
