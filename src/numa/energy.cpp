#include "numa/energy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <optional>

namespace starling::numa {
namespace {

template <class T>
std::optional<T> value_in(const std::filesystem::path& path) {
  std::ifstream file(path);
  T value{};
  return file >> value ? std::optional(value) : std::nullopt;
}

/// Zones are "intel-rapl:P" and "intel-rapl:P:Z", on AMD's processors too. Those of the cores and the
/// platform overlap a package's, and "intel-rapl-mmio" repeats it.
std::optional<std::string> domain_of(const std::filesystem::path& zone) {
  const std::string folder = zone.filename().string();
  if (!folder.starts_with("intel-rapl:")) return std::nullopt;
  std::string name = value_in<std::string>(zone / "name").value_or("");
  if (name.starts_with("package")) return name;
  if (name != "dram") return std::nullopt;
  const std::filesystem::path parent = zone.parent_path() / folder.substr(0, folder.rfind(':'));
  return value_in<std::string>(parent / "name").value_or(folder) + " memory";
}

std::string unreadable(const std::filesystem::path& file) {
  return fmt::format("cannot read {}, which usually takes root", file.string());
}

}  // namespace

EnergyMeter::EnergyMeter(const std::filesystem::path& powercap, std::chrono::milliseconds period) {
  std::error_code absent;
  for (const std::filesystem::path& zone : std::filesystem::directory_iterator(powercap, absent)) {
    const std::optional<std::string> name = domain_of(zone);
    if (!name) continue;
    const auto range = value_in<std::uint64_t>(zone / "max_energy_range_uj");
    const auto now = value_in<std::uint64_t>(zone / "energy_uj");
    if (!range || !now) {
      why_none_ = unreadable(zone / (range ? "energy_uj" : "max_energy_range_uj"));
      return;
    }
    counters_.push_back({.name = *name, .file = zone / "energy_uj", .range = *range, .last = *now});
  }
  if (counters_.empty()) {
    why_none_ = fmt::format("no RAPL counters in {}", powercap.string());
    return;
  }
  std::ranges::sort(counters_, {}, &Counter::name);
  sampler_ = std::jthread([this, period](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!never_.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) sample();
  });
}

void EnergyMeter::sample() {
  for (Counter& counter : counters_) {
    const auto now = value_in<std::uint64_t>(counter.file);
    if (!now) {
      why_none_ = unreadable(counter.file);
      return;
    }
    counter.total += *now >= counter.last ? *now - counter.last : *now + counter.range - counter.last;
    counter.last = *now;
  }
}

Energy EnergyMeter::read() {
  const std::lock_guard lock(mutex_);
  sample();
  Energy energy{.domains = {}, .why_none = why_none_};
  if (!why_none_.empty()) return energy;
  for (const Counter& counter : counters_) {
    energy.domains.push_back({counter.name, static_cast<double>(counter.total) / 1e6});
  }
  return energy;
}

}  // namespace starling::numa
