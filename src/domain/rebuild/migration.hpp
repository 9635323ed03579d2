#pragma once

#include <algorithm>
#include <deque>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "comm/mailbox.hpp"
#include "domain/domain.hpp"
#include "domain/rebuild/top_leaves.hpp"
#include "domain/runtime.hpp"
#include "module/step_context.hpp"
#include "space/regions.hpp"

// Moves Migrants, which top_leaves.hpp describes, between ranks.
namespace starling::engine {

/// Cells change their rank in messages of about so many particles. A top leaf's loose ones go together.
inline constexpr std::uint64_t particles_per_message = 8192;

/// The batches of one message.
template <class Migrant>
using MigrationMessage = std::vector<std::pair<space::Regions::Id, Migrant>>;

/// Takes out all that belongs to other ranks. Returns it by rank.
template <class Migrant>
std::vector<std::vector<MigrationMessage<Migrant>>> take_messages(const comm::World& world,
                                                                  const space::Regions& regions,
                                                                  std::vector<Migrant>& migrants) {
  std::vector<std::vector<MigrationMessage<Migrant>>> messages(world.size());
  std::vector<std::uint64_t> in_last(world.size());
  for (space::Regions::Id id = 0; id < regions.size(); ++id) {
    for (const int owner = regions[id].owner; owner != world.rank() && migrants[id].load.count > 0;) {
      if (in_last[owner] == 0) messages[owner].emplace_back();
      const auto& batch = messages[owner].back().emplace_back(id, migrants[id].take(particles_per_message));
      in_last[owner] += batch.second.load.count;
      if (in_last[owner] >= particles_per_message) in_last[owner] = 0;
    }
  }
  return messages;
}

/// Takes what lies under each top leaf to its owner. Collective.
template <class Migrant>
void migrate(const Runtime& runtime, const space::Regions& regions, std::vector<Migrant>& migrants) {
  std::vector leaving = take_messages(runtime.world, regions, migrants);
  std::vector<std::uint64_t> due(leaving.size());
  std::ranges::transform(leaving, due.begin(), std::ranges::size);
  due = runtime.world.transpose(due);

  comm::Post post(runtime.world);
  std::deque<MigrationMessage<Migrant>> arrived;
  for (int shift = 1; shift < runtime.world.size(); ++shift) {
    const int peer = (runtime.world.rank() + shift) % runtime.world.size();
    for (MigrationMessage<Migrant>& message : leaving[peer]) {
      post.mailbox.send(peer, [&](comm::Bytes& bytes) {
        comm::Writer writer(bytes);
        for (const auto& [id, migrant] : std::exchange(message, {})) {
          writer(id);
          migrant.pack(writer);
        }
        runtime.count_message(bytes);
      });
    }
    for (std::uint64_t i = 0; i < due[peer]; ++i) {
      post.mailbox.receive(peer, [&message = arrived.emplace_back()](std::span<const std::byte> bytes) {
        for (comm::Reader reader(bytes); !reader.empty();) {
          auto& [id, migrant] = message.emplace_back();
          reader(id);
          migrant = Migrant::unpack(reader);
        }
      });
    }
  }
  runtime.scheduler.run(post.graph, &post.mailbox);
  pour_all(runtime.scheduler, arrived, migrants);
}

}  // namespace starling::engine
