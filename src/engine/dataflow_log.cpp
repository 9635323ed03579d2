// What a Dataflow enters in the logbook.
#include "base/sort_unique.hpp"
#include "engine/dataflow.hpp"

namespace starling::engine {
namespace {

std::vector<CellId> sources_of(const Halo::Reader& reader) {
  std::vector<CellId> sources = reader.across;
  sources.insert(sources.end(), reader.near.begin(), reader.near.end());
  return sources;
}

}  // namespace

void Dataflow::log_stage(const Stage& stage, Jobs& jobs) {
  const Logbook::Pause pause(*rank_.logbook);
  jobs.logged_stage = rank_.logbook->step.stages.size();
  Workload::Stage& logged = rank_.logbook->step.stages.emplace_back();
  logged.urgent = stage.urgent;
  logged.writes = stage.writes;
  const Halo* reach = nullptr;
  for (const auto& [field, halo] : stage.reads) {
    logged.reads.push_back({field, halo != nullptr});
    if (halo != nullptr) reach = halo;
  }
  for (const CellId cell : jobs.cells) {
    const std::vector sources = reach != nullptr ? sources_of(reach->reader(cell)) : std::vector<CellId>();
    const std::uint32_t parts = jobs.parts_of(cell);
    jobs.logged_at.push_back(static_cast<std::uint32_t>(logged.tasks.size()));
    for (std::uint32_t part = 0; part <= parts; ++part) {
      for (const CellId source : sources) logged.sources.push_back(rank_.atlas.number(source));
      logged.tasks.push_back({rank_.atlas.number(cell), static_cast<std::uint32_t>(sources.size()),
                              describe(stage, cell, parts).cost});
    }
  }
}

void Dataflow::log_graph() {
  Logbook& logbook = *rank_.logbook;
  const Logbook::Pause pause(logbook);
  for (const Jobs& jobs : stages_) {
    const Field replies = logbook.step.stages[jobs.logged_stage].replies;
    if (replies == Field::count) continue;
    for (const CellId id : jobs.cells) log_part(replies, id);
  }
  logbook.step.stages.back().ends_graph = true;

  for (std::size_t index = 0; index < fields_.size(); ++index) {
    const auto field = static_cast<Field>(index);
    const Halo* halo = state(field).halo;
    if (halo == nullptr) continue;
    std::vector<CellId> read;
    for (const CellId cell : halo->readers()) {
      const std::vector<CellId> sources = sources_of(halo->reader(cell));
      read.insert(read.end(), sources.begin(), sources.end());
    }
    sort_unique(read);
    for (const CellId id : read) log_part(field, id);
  }
}

void Dataflow::log_part(Field field, CellId id) {
  comm::Bytes bytes;
  comm::Writer writer(bytes);
  state(field).pack(id, writer);
  rank_.logbook->step.parts.push_back(
      {field, rank_.atlas.number(id), static_cast<std::uint32_t>(bytes.size())});
}

}  // namespace starling::engine
