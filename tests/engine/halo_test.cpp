#include "exchange/halo.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

#include "exchange/dataflow.hpp"
#include "rank_fixture.hpp"
#include "support/random.hpp"

namespace starling::engine {
namespace {

using Values = std::vector<std::uint64_t>;  ///< By cell.

/// Holds the mailbox's events back, and lets them go in any order.
class Delay : public tasks::Poller {
 public:
  Delay(comm::Mailbox& mailbox, std::uint64_t seed) : mailbox_(mailbox), random_(seed) {}

  void poll(std::vector<tasks::TaskId>& happened) override {
    mailbox_.poll(held_);
    if (held_.empty() || random_.below(8) != 0) return;
    std::swap(held_[random_.below(held_.size())], held_.back());
    happened.push_back(held_.back());
    held_.pop_back();
  }

 private:
  comm::Mailbox& mailbox_;
  test::Random random_;
  std::vector<tasks::TaskId> held_;
};

/// Cells with random owners, some of which read random others. Every rank draws the same.
struct Plan {
  std::vector<int> owners;
  std::map<CellId, std::set<CellId>> sources_of;

  Plan(int ranks, std::uint64_t seed) {
    test::Random random(seed);
    owners.resize(1 + random.below(200));
    const std::uint32_t used_ranks = 1 + random.below(2 * ranks);
    for (int& owner : owners) owner = static_cast<int>(random.below(used_ranks) % ranks);
    const std::uint32_t rarity = 1 + random.below(10);
    for (CellId cell = 0; cell < owners.size(); ++cell) {
      if (random.below(rarity) != 0) continue;
      std::set<CellId>& sources = sources_of[cell];
      for (std::uint32_t n = random.below(12); n > 0; --n) sources.insert(random.below(owners.size()));
    }
  }

  [[nodiscard]] GlobalTree tree(int rank) const {
    space::CellTree topology(static_cast<std::uint32_t>(owners.size()));
    for (CellId cell = 1, top = 0; cell < owners.size(); ++cell) top = topology.join(top, cell);
    std::vector<GlobalTree::TopLeaf> top_leaves(owners.size());
    std::ranges::transform(owners, top_leaves.begin(),
                           [](int owner) { return GlobalTree::TopLeaf{owner, 1}; });
    GlobalTree tree;
    tree.reset(topology, top_leaves, rank);
    for (TopLeafId top_leaf = 0; top_leaf < owners.size(); ++top_leaf) {
      if (owners[top_leaf] == rank) tree.open(top_leaf, {0});
    }
    return tree;
  }

  void fill(Halo& halo, const Runtime& runtime) const {
    const int here = runtime.world.rank();
    Peers peers;
    for (const auto& [cell, sources] : sources_of) {
      for (const CellId source : sources) {
        if (owners[cell] == here && owners[source] != here) peers.asked.insert(owners[source]);
        if (owners[cell] != here && owners[source] == here) peers.asking.insert(owners[cell]);
      }
    }
    halo.begin(peers);
    std::vector<CellId> readers;
    for (const auto& [cell, sources] : sources_of) {
      if (owners[cell] != here) continue;
      Halo::Reader& reader = halo.enter(readers.emplace_back(cell));
      for (const CellId source : sources)
        (owners[source] == here ? reader.awaited : reader.across).push_back(source);
      halo.submit(cell, cell % runtime.scheduler.workers());
    }
    halo.set_readers(readers);
    comm::Post post(runtime.world);
    Halo::swap_requests(runtime, post, peers, std::array{&halo});
  }

  [[nodiscard]] std::vector<Halo::Route> routes(int rank, bool imports) const {
    std::set<std::pair<int, CellId>> found;
    for (const auto& [reader, sources] : sources_of) {
      for (const CellId source : sources) {
        const int here = owners[imports ? reader : source], there = owners[imports ? source : reader];
        if (here == rank && there != rank) found.insert({there, source});
      }
    }
    std::vector<Halo::Route> routes;
    routes.reserve(found.size());
    for (const auto& [peer, cell] : found) routes.push_back({peer, cell});
    return routes;
  }
};

using HaloTest = RankTest;

/// It depends on every source and on their order.
std::uint64_t digest(const std::set<CellId>& sources, const Values& values) {
  std::uint64_t sum = 1;
  for (const CellId source : sources) sum = sum * 1'000'003 + values[source];
  return sum;
}

TEST_F(HaloTest, PlansJustWhatIsReadAndDeliversItWhateverTheOrderOfMessages) {
  Halo halo(runtime, domain, Halo::Use::replies);
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    const Plan plan(world.size(), seed);
    const std::size_t count = plan.owners.size();
    domain.tree = plan.tree(world.rank());
    domain.cells.resize(count);
    const std::span<const CellId> own = domain.tree.own_cells();
    for (const CellId id : own) domain.cells[id] = std::make_unique<Cell>();

    plan.fill(halo, runtime);
    EXPECT_TRUE(std::ranges::equal(halo.sources().imports, plan.routes(world.rank(), true)));
    EXPECT_TRUE(std::ranges::equal(halo.sources().exports, plan.routes(world.rank(), false)));

    // Values go from sources to readers, and the readers' results go back to the sources.
    Values given(count), read(count);
    Dataflow flow(runtime, domain, nobody);
    const DataId answers = flow.add_data();
    flow.share(DataId::drifted, [&](CellId id, auto& archive) { archive(given[id]); });
    flow.share(answers, [&](CellId id, auto& archive) { archive(read[id]); });
    flow.begin();
    flow.add({.kind = "give", .cost = 1e3, .writes = {DataId::drifted}}, own,
             [&](CellId id, tasks::WorkerId) { given[id] = id + 1; });
    flow.add({.kind = "read", .cost = 1e3, .reads = {{DataId::drifted, &halo}}, .writes = {answers}},
             halo.readers(),
             [&](CellId id, tasks::WorkerId) { read[id] = digest(plan.sources_of.at(id), given); });
    flow.reply(answers, halo, for_replies(0));
    Delay delay(flow.mailbox(), seed + 1000 * world.rank());
    scheduler.run(flow.graph(), &delay);

    std::iota(given.begin(), given.end(), 1);
    const auto is_here = [&](CellId id) { return plan.owners[id] == world.rank(); };
    for (const auto& [reader, sources] : plan.sources_of) {
      const bool is_due = is_here(reader) || std::ranges::any_of(sources, is_here);
      EXPECT_EQ(read[reader], is_due ? digest(sources, given) : 0) << "cell " << reader;
    }
  }
}

TEST_F(HaloTest, DataThatAreWrittenAgainWaitForTheirReadersAndCrossAgain) {
  Halo halo(runtime, domain, Halo::Use::replies);
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Plan plan(world.size(), seed);
    const std::size_t count = plan.owners.size();
    domain.tree = plan.tree(world.rank());
    domain.cells.resize(count);
    for (const CellId id : domain.tree.own_cells()) domain.cells[id] = std::make_unique<Cell>();
    plan.fill(halo, runtime);

    Values given(count);
    std::array read{Values(count), Values(count), Values(count)};
    Dataflow flow(runtime, domain, nobody);
    const DataId data = flow.add_data();
    flow.share(data, [&](CellId id, auto& archive) { archive(given[id]); });
    flow.begin();
    for (std::size_t round = 0; round < read.size(); ++round) {
      flow.add({.kind = "give", .cost = 1e3, .writes = {data}}, domain.tree.own_cells(),
               [&, round](CellId id, tasks::WorkerId) { given[id] = id + 1000 * round; });
      flow.add({.kind = "read", .cost = 1, .reads = {{data, &halo}}}, halo.readers(),
               [&, round](CellId id, tasks::WorkerId) {
                 read[round][id] = digest(plan.sources_of.at(id), given);
               });
    }
    Delay delay(flow.mailbox(), seed + 1000 * world.rank());
    scheduler.run(flow.graph(), &delay);

    for (std::size_t round = 0; round < read.size(); ++round) {
      std::iota(given.begin(), given.end(), 1000 * round);
      for (const CellId id : halo.readers())
        EXPECT_EQ(read[round][id], digest(plan.sources_of.at(id), given)) << "seed " << seed;
    }
  }
}

TEST_F(HaloTest, ACellThatIsKnownToBeDearerHasTheDearerTask) {
  const Plan plan(world.size(), 0);
  domain.tree = plan.tree(world.rank());
  domain.cells.resize(plan.owners.size());
  const std::span<const CellId> own = domain.tree.own_cells();
  for (const CellId id : own)
    (domain.cells[id] = std::make_unique<Cell>())->near_leaves = id % 2 == 0 ? 1 : 300;

  Dataflow flow(runtime, domain, nobody);
  flow.begin();
  Stage stage{.kind = "sum", .cost = 100, .writes = {DataId::gravity}};
  const std::vector usual = flow.add(stage, own, [](CellId, tasks::WorkerId) {});
  stage.cost_in = [](const Cell& cell) { return cell.near_leaves; };
  const std::vector known = flow.add(stage, own, [](CellId, tasks::WorkerId) {});
  for (std::size_t i = 0; i < own.size(); ++i)
    EXPECT_EQ(flow.graph().task(known[i]).cost / flow.graph().task(usual[i]).cost, own[i] % 2 == 0 ? 1 : 3);
}

TEST_F(HaloTest, ALastingSourceCrossesAgainOnlyOnceItHasChanged) {
  Halo halo(runtime, domain, Halo::Use::lasting_sources);
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Plan plan(world.size(), seed);
    domain.tree = plan.tree(world.rank());
    halo.forget_imports();
    for (const CellId every : {1, 3}) {
      domain.tree.start_version();
      for (CellId cell = 0; cell < plan.owners.size(); cell += every) domain.tree.mark_changed(cell);
      plan.fill(halo, runtime);
      std::vector<Halo::Route> expected = plan.routes(world.rank(), false);
      std::erase_if(expected, [&](const Halo::Route& route) { return route.cell % every != 0; });
      EXPECT_TRUE(std::ranges::equal(halo.sources().exports, expected)) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace starling::engine
