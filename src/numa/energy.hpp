#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace starling::numa {

/// What the whole host used, whichever process caused it.
struct Energy {
  struct SimulationBox {
    std::string name;  ///< Such as "package-0" or "package-0 memory".
    double joules = 0;
  };
  std::vector<SimulationBox> domains;
  std::string why_none;  ///< If there are no domains.
};

/// Reads the RAPL counters of processor packages and their memory, through Linux's powercap files.
/// A counter wraps around within minutes, so a thread reads them all once in every `period`.
class EnergyMeter {
 public:
  explicit EnergyMeter(const std::filesystem::path& powercap = "/sys/class/powercap",
                       std::chrono::milliseconds period = std::chrono::seconds(10));

  /// Since construction.
  [[nodiscard]] Energy read();

 private:
  struct Counter {
    std::string name;
    std::filesystem::path file;
    std::uint64_t range = 0, last = 0, total = 0;  ///< Microjoules.
  };

  void sample();

  std::vector<Counter> counters_;
  std::string why_none_;
  std::mutex mutex_;
  std::condition_variable_any never_;
  std::jthread sampler_;
};

}  // namespace starling::numa
