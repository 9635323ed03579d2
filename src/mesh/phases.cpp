#include "mesh/phases.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "numa/release.hpp"

namespace starling::mesh {
namespace {

/// The planes of a small mesh are grouped, so that a task is worth scheduling.
constexpr std::size_t points_per_task = 16384;

}  // namespace

tasks::TaskId Phases::add(tasks::Task task, std::function<void()> body) {
  task.urgent = true;
  return enter(graph_.add(task, [body = std::move(body)](tasks::WorkerId) { body(); }));
}

void Phases::add_over_slab(const char* kind, float cost, const Slabs& slabs,
                           const std::function<void(int)>& body) {
  const Slab mine = slabs.mine();
  const auto step = static_cast<int>(std::max<std::size_t>(1, points_per_task / slabs.plane_size()));
  const auto shared = std::make_shared<std::function<void(int)>>(body);
  for (int begin = mine.begin; begin < mine.end; begin += step) {
    const Slab part{begin, std::min(begin + step, mine.end)};
    const float home = static_cast<float>(begin - mine.begin) / mine.size();
    add({kind, cost * part.size() * slabs.plane_size(), home}, [shared, part] {
      for (int index = part.begin; index < part.end; ++index) (*shared)(index);
    });
  }
}

void Phases::send(int peer, std::function<void(comm::Bytes&)> pack) {
  enter(mailbox_.send(peer, std::move(pack)));
}

void Phases::receive(int peer, std::function<void(std::span<const std::byte>)> unpack) {
  enter(mailbox_.receive(peer, std::move(unpack)));
}

void Phases::end(std::function<void()> then) {
  const std::vector<tasks::TaskId> members = std::exchange(current_, {});
  previous_ = add({.kind = "mesh phase", .cost = 100}, std::move(then));
  for (const tasks::TaskId member : members) graph_.depend(member, *previous_);
  current_.clear();
}

void Phases::end_and_free(const std::vector<std::span<std::byte>>& arrays, std::function<void()> then) {
  constexpr std::size_t bytes_per_task = 4 << 20;
  constexpr float byte_cost = 0.1F;
  end();
  for (const std::span<std::byte> array : arrays) {
    for (std::size_t at = 0; array.size() > most_kept_bytes && at < array.size(); at += bytes_per_task) {
      const std::span<std::byte> part = array.subspan(at, std::min(bytes_per_task, array.size() - at));
      const float home = static_cast<float>(at) / static_cast<float>(array.size());
      add({"mesh transform", byte_cost * bytes_per_task, home}, [part] { numa::release_pages(part); });
    }
  }
  end(std::move(then));
}

tasks::TaskId Phases::enter(tasks::TaskId task) {
  if (previous_) graph_.depend(*previous_, task);
  current_.push_back(task);
  return task;
}

}  // namespace starling::mesh
