#include "engine/dataflow.hpp"

#include <utility>

namespace starling::engine {
namespace {

using Routes = std::span<const Halo::Route>;

/// Few enough that a message leaves early, and enough that its latency does not count.
constexpr std::size_t cells_per_message = 16;

/// A task's cost beyond its updates, in updates.
constexpr float overhead = 20;

std::vector<Routes> bundles(Routes routes) {
  std::vector<Routes> found;
  while (!routes.empty()) {
    std::size_t size = 1;
    while (size < std::min(routes.size(), cells_per_message) && routes[size].peer == routes[0].peer) ++size;
    found.push_back(routes.first(size));
    routes = routes.subspan(size);
  }
  return found;
}

}  // namespace

void Dataflow::FieldState::set_writer(CellId cell, tasks::TaskId task) {
  writer[cell] = task;
  written.push_back(cell);
}

void Dataflow::begin() {
  graph_.clear();
  bodies_.clear();
  mailbox_ = std::make_unique<comm::Mailbox>(rank_.world, graph_);
  for (FieldState& field : fields_) {
    for (const CellId cell : field.written) field.writer[cell] = no_task;
    field.written.clear();
    field.writer.resize(rank_.atlas.tree().cells(), no_task);
    field.exchanged = false;
  }
}

std::vector<tasks::TaskId> Dataflow::add(const Stage& stage, std::span<const CellId> cells, Body body) {
  for (const auto& [field, halo] : stage.reads) {
    if (halo != nullptr) exchange(state(field), *halo);
  }
  const Body* shared_body = &bodies_.emplace_back(std::move(body));
  std::vector<tasks::TaskId> added;
  added.reserve(cells.size());
  for (const CellId cell : cells) {
    const auto updates = static_cast<float>(rank_.atlas[cell].expected_updates(rank_.now.before.active));
    const tasks::TaskId task =
        graph_.add({stage.kind, stage.cost * (updates + overhead), rank_.cell(cell).home, stage.urgent},
                   [shared_body, cell](tasks::WorkerId worker) { (*shared_body)(cell, worker); });
    if (stage.after) graph_.depend(*stage.after, task);
    for (const auto& [field, halo] : stage.reads) {
      for (const CellId source : halo != nullptr ? halo->sources_of(cell) : std::span(&cell, 1)) {
        wait_for(state(field), source, task);
      }
    }
    for (const Field field : stage.writes) wait_for(state(field), cell, task);
    added.push_back(task);
  }
  for (const Field field : stage.writes) adopt(field, cells, added);
  return added;
}

void Dataflow::adopt(Field field, std::span<const CellId> cells, std::span<const tasks::TaskId> writers) {
  for (std::size_t i = 0; i < cells.size(); ++i) state(field).set_writer(cells[i], writers[i]);
}

void Dataflow::exchange(FieldState& field, const Halo& halo) {
  if (std::exchange(field.exchanged, true)) return;
  for (const Routes bundle : bundles(halo.exports())) {
    const tasks::TaskId send = mailbox_->send(bundle[0].peer, [&field, bundle](comm::Bytes& bytes) {
      comm::Writer writer(bytes);
      for (const Halo::Route& route : bundle) field.pack(route.cell, writer);
    });
    for (const Halo::Route& route : bundle) wait_for(field, route.cell, send);
  }
  for (const Routes bundle : bundles(halo.imports())) {
    const tasks::TaskId receive =
        mailbox_->receive(bundle[0].peer, [&field, bundle](std::span<const std::byte> bytes) {
          comm::Reader reader(bytes);
          for (const Halo::Route& route : bundle) field.unpack(route.cell, reader);
        });
    for (const Halo::Route& route : bundle) field.set_writer(route.cell, receive);
  }
}

void Dataflow::wait_for(const FieldState& field, CellId cell, tasks::TaskId task) {
  if (field.writer[cell] != no_task) graph_.depend(field.writer[cell], task);
}

void Dataflow::run() { rank_.scheduler.run(graph_, mailbox_.get()); }

}  // namespace starling::engine
