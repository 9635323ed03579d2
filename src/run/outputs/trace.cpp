#include "run/outputs/trace.hpp"

#include <fmt/ranges.h>

#include <chrono>
#include <sstream>
#include <string>
#include <utility>

#include "io/files/text_file.hpp"

namespace starling::app {

void Trace::mark(const engine::Simulation& simulation, const io::StepRecord& record) {
  constexpr std::size_t most_bytes = 1 << 24;
  if (bytes_ > most_bytes) return;
  const auto end = std::chrono::steady_clock::now();
  const auto start =
      end - std::chrono::ceil<std::chrono::nanoseconds>(std::chrono::duration<double>(record.wall_seconds));

  std::string details =
      fmt::format(R"("step":{},"active":{},"ranks":{})", record.step, record.active(), comm::World().size());
  if (marks_.empty() || record.repartitioned) {
    std::vector<std::string> cells;
    for (const auto& [low, high] : simulation.own_cells())
      cells.push_back(
          fmt::format("[{:g},{:g},{:g},{:g},{:g},{:g}]", low.x, low.y, low.z, high.x, high.y, high.z));
    details += fmt::format(R"(,"length_unit":{},"cells":[{}])", length_unit_, fmt::join(cells, ","));
  }
  bytes_ += sizeof(tasks::Mark) + details.size();
  marks_.push_back({fmt::format("step {}", record.step), start, end, std::move(details)});
}

void Trace::write(const tasks::Scheduler& scheduler, const comm::World& world) const {
  world.together([&] {
    std::ostringstream json;
    scheduler.write_trace(json, world.rank(), marks_);
    io::TextFile(fmt::format("trace_{}.json", world.rank())).append(json.view());
  });
}

}  // namespace starling::app
