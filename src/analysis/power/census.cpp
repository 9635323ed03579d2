#include "analysis/power/census.hpp"

#include <vector>

#include "comm/ordered_sum.hpp"

namespace starling::power {
namespace {

constexpr tasks::Task count_task{.kind = "power census", .cost = 20e3F};

}  // namespace

Census Census::take(const io::SnapshotView& view, const comm::World& world, tasks::Scheduler& scheduler) {
  std::vector<Census> cells(view.cells.size());
  scheduler.for_each(count_task, cells.size(), [&](std::size_t i, tasks::WorkerId) {
    io::CellOutput particles;
    view.fill(view.cells[i], particles);
    for_each_body(particles, [&](std::uint8_t type, const io::BodyOutput& particle) {
      cells[i].masses_[type] += particle.mass;
      cells[i].squares_[type] += particle.mass * particle.mass;
    });
  });

  comm::OrderedSum<Census> sum;
  for (std::size_t i = 0; i < cells.size(); ++i) sum.add(view.cells[i], cells[i]);
  return sum.total(world);
}

Census& Census::operator+=(const Census& other) {
  for (std::size_t type = 0; type < masses_.size(); ++type) {
    masses_[type] += other.masses_[type];
    squares_[type] += other.squares_[type];
  }
  return *this;
}

double Census::mass(const Component& component) const {
  double sum = 0;
  for (std::size_t type = 0; type < masses_.size(); ++type) {
    if (component.holds(type)) sum += masses_[type];
  }
  return sum;
}

double Census::shared_squares(const Request& request) const {
  double sum = 0;
  for (std::size_t type = 0; type < squares_.size(); ++type) {
    if (request.first.holds(type) && request.second.holds(type)) sum += squares_[type];
  }
  return sum;
}

}  // namespace starling::power
