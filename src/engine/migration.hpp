#pragma once

#include <algorithm>
#include <deque>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "comm/mailbox.hpp"
#include "engine/bundles.hpp"
#include "engine/field.hpp"
#include "engine/rank.hpp"
#include "space/regions.hpp"

// Moves Holdings, which blocks.hpp describes, between regions and between ranks.
namespace starling::engine {

/// Adds `parcels`, which are lists of regions each with a Holding, to the `holdings`, in their order.
template <class Holding>
void pour_all(tasks::Scheduler& scheduler, auto& parcels, std::vector<Holding>& holdings) {
  std::vector<std::vector<Holding*>> due(holdings.size());
  for (auto& [id, parcel] : parcels | std::views::join) due[id].push_back(&parcel);
  scheduler.for_each({.kind = "rebuild", .cost = 5e3}, due.size(), [&](std::size_t id, tasks::WorkerId) {
    for (Holding* parcel : due[id]) holdings[id].pour(std::move(*parcel));
  });
}

/// Takes what lies under each block to its owner. Collective.
template <class Holding>
void migrate(Rank& rank, const space::Regions& regions, std::vector<Holding>& holdings) {
  using Id = space::Regions::Id;
  const auto owner_of = [&](Id id) { return regions[id].owner; };
  std::vector<Id> leaving;
  for (Id id = 0; id < regions.size(); ++id) {
    if (holdings[id].load.count > 0 && owner_of(id) != rank.world.rank()) leaving.push_back(id);
  }
  std::ranges::stable_sort(leaving, {}, owner_of);

  comm::Post post(rank.world);
  std::vector<std::uint64_t> messages(rank.world.size());
  for (const std::span<const Id> bundle : bundle_by_size<Id>(leaving, particles_per_message, owner_of,
                                                             [&](Id id) { return holdings[id].load.count; })) {
    ++messages[owner_of(bundle[0])];
    post.mailbox.send(owner_of(bundle[0]), [&rank, &holdings, bundle](comm::Bytes& bytes) {
      comm::Writer writer(bytes);
      for (const Id id : bundle) {
        writer(id);
        std::exchange(holdings[id], {}).pack(writer);
      }
      rank.count_message(bytes);
    });
  }

  std::deque<std::vector<std::pair<Id, Holding>>> arrived;
  messages = rank.world.transpose(messages);
  for (int peer = 0; peer < rank.world.size(); ++peer) {
    for (std::uint64_t i = 0; i < messages[peer]; ++i) {
      post.mailbox.receive(peer, [&parcels = arrived.emplace_back()](std::span<const std::byte> bytes) {
        for (comm::Reader reader(bytes); !reader.empty();) {
          auto& [id, holding] = parcels.emplace_back();
          reader(id);
          holding = Holding::unpack(reader);
        }
      });
    }
  }
  rank.scheduler.run(post.graph, &post.mailbox);
  pour_all(rank.scheduler, arrived, holdings);
}

}  // namespace starling::engine
