#include "run/cpu_share.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <vector>

namespace starling::app {
namespace {

struct Seat {
  std::array<cpu_set_t, 4> mask{};  ///< One set of 4096 CPUs.

  [[nodiscard]] bool has(int cpu) const { return CPU_ISSET_S(cpu, sizeof mask, mask.data()); }
};

}  // namespace

CpuShare CpuShare::measure(const comm::World& world) {
  Seat mine;
  sched_getaffinity(0, sizeof mine.mask, mine.mask.data());
  const std::vector<Seat> seats = world.on_this_host().all_gather(std::vector{mine});

  CpuShare share{.cpus = 0};
  for (int cpu = 0; cpu < CPU_SETSIZE * std::ssize(mine.mask); ++cpu) {
    if (!mine.has(cpu)) continue;
    const auto users = std::ranges::count_if(seats, [&](const Seat& seat) { return seat.has(cpu); });
    share.cpus += 1.0 / static_cast<double>(users);
    share.masks_overlap |= users > 1;
  }
  std::array worst{-share.cpus, share.masks_overlap ? 1.0 : 0.0};
  world.max(worst);
  return {-worst[0], worst[1] > 0};
}

unsigned CpuShare::threads() const { return std::max(1U, static_cast<unsigned>(cpus + 1e-6)); }

std::optional<std::string> CpuShare::crowding(const tasks::SchedulerOptions& options) const {
  const bool fits = options.threads <= cpus + 1e-6;
  if (masks_overlap && (!fits || options.pinning != numa::Pinning::none)) {
    return fmt::format(
        "Ranks have overlapping affinity masks, and their threads share CPUs: each has {:.3g} for {} "
        "thread(s). "
        "Give mpirun `--map-by slot:PE={}`, or srun `--cpus-per-task={} --cpu-bind=cores`.",
        cpus, options.threads, options.threads, options.threads);
  }
  if (fits) return std::nullopt;
  return fmt::format(
      "{0} threads share {1:.3g} CPU(s). Use fewer threads, or give mpirun `--map-by slot:PE={0}` or "
      "`--bind-to none`.",
      options.threads, cpus);
}

}  // namespace starling::app
