#include "exchange/halo.hpp"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <utility>

#include "base/error.hpp"

namespace starling::engine {

void Halo::begin(const Peers& peers) {
  by_cell_.fit(domain_.tree);
  if (runtime_.world.size() > 1) imported_at_.resize(domain_.tree.topology().nodes());
  ++round_;
  made_.clear();
  received_.clear();
  for (const int peer : peers.asked) made_.try_emplace(peer);
  for (const int peer : peers.asking) received_.try_emplace(peer);
}

Halo::Reader& Halo::enter(CellId cell) {
  Reader& reader = by_cell_[cell];
  for (std::vector<CellId>* sources : {&reader.across, &reader.near, &reader.awaited}) sources->clear();
  return reader;
}

void Halo::submit(CellId cell, tasks::WorkerId worker) {
  const GlobalTree& tree = domain_.tree;
  Request* request = nullptr;
  for (int peer = -1; const CellId source : by_cell_[cell].across) {
    if (tree.owner(source) != peer) {
      peer = tree.owner(source);
      if (!made_.contains(peer))
        throw RunError("Cells of rank {} are needed, but it expects no request from this one.", peer);
      request = &by_worker_[worker].by_peer[peer];
    }
    if (use_ == Use::replies && (request->readers.empty() || request->readers.back() != cell))
      request->readers.push_back(cell);
    const std::uint64_t now = use_ == Use::replies ? round_ : tree.last_change(source);
    if (const std::atomic_ref last(imported_at_[source]); last != now && last.exchange(now) != now)
      request->sources.push_back(source);
  }
}

void Halo::write_request(int peer, comm::Writer& writer) {
  const auto number_of = [&](CellId id) { return domain_.tree.number(id); };
  for (const auto part : {&Request::sources, &Request::readers}) {
    std::vector<CellId>& cells = made_.at(peer).*part;
    for (auto& [by_peer] : by_worker_) {
      const auto found = by_peer.find(peer);
      if (found == by_peer.end()) continue;
      std::ranges::copy(found->second.*part, std::back_inserter(cells));
      (found->second.*part).clear();
    }
    std::ranges::sort(cells, {}, number_of);
    std::vector<std::uint32_t> numbers(cells.size());
    std::ranges::transform(cells, numbers.begin(), number_of);
    writer(numbers);
  }
}

void Halo::read_request(int peer, comm::Reader& reader) {
  auto& [sources, readers] = received_.at(peer);
  for (std::vector<CellId>* cells : {&sources, &readers}) {
    reader(*cells);
    for (CellId& cell : *cells) cell = domain_.tree.cell_numbered(cell);
  }
}

void Halo::swap_requests(const Runtime& runtime, comm::Post& post, const Peers& peers,
                         std::span<Halo* const> halos) {
  post.clear();
  for (const int peer : peers.asked) {
    post.mailbox.send(peer, [&runtime, halos, peer](comm::Bytes& bytes) {
      comm::Writer writer(bytes);
      for (Halo* halo : halos) halo->write_request(peer, writer);
      runtime.count_message(bytes);
    });
  }
  for (const int peer : peers.asking) {
    post.mailbox.receive(peer, [halos, peer](std::span<const std::byte> bytes) {
      comm::Reader reader(bytes);
      for (Halo* halo : halos) halo->read_request(peer, reader);
    });
  }
  runtime.scheduler.run(post.graph, &post.mailbox);
  for (Halo* halo : halos) halo->list_routes();
}

void Halo::list_routes() {
  const auto list = [](const std::map<int, Request>& requests, auto part, std::vector<Route>& routes) {
    routes.clear();
    for (const auto& [peer, request] : requests) {
      for (const CellId cell : request.*part) routes.push_back({peer, cell});
    }
  };
  list(made_, &Request::sources, sources_.imports);
  list(made_, &Request::readers, replies_.exports);
  list(received_, &Request::sources, sources_.exports);
  list(received_, &Request::readers, replies_.imports);
}

}  // namespace starling::engine
