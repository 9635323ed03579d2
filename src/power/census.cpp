#include "power/census.hpp"

#include <algorithm>
#include <vector>

namespace starling::power {
namespace {

constexpr tasks::Task count_task{.kind = "power census", .cost = 20e3F};

struct BlockCensus {
  std::uint32_t block = 0;
  Census census;
};

}  // namespace

Census Census::take(const io::Frame& frame, const comm::World& world, tasks::Scheduler& scheduler) {
  std::vector<BlockCensus> blocks(frame.blocks.size());
  scheduler.for_each(count_task, blocks.size(), [&](std::size_t i, tasks::WorkerId) {
    io::OutputBlock particles;
    frame.fill(frame.blocks[i], particles);
    Census census;
    for_each_body(particles, [&](std::uint8_t type, const io::BodyOutput& particle) {
      census.masses_[type] += particle.mass;
      census.squares_[type] += double{particle.mass} * particle.mass;
    });
    blocks[i] = {frame.blocks[i], census};
  });

  blocks = world.all_gather(blocks);
  std::ranges::sort(blocks, {}, &BlockCensus::block);
  Census total;
  for (const BlockCensus& block : blocks) {
    for (std::size_t type = 0; type < total.masses_.size(); ++type) {
      total.masses_[type] += block.census.masses_[type];
      total.squares_[type] += block.census.squares_[type];
    }
  }
  return total;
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
