// What a Dataflow enters in the recorder.
#include "base/sort_unique.hpp"
#include "exchange/dataflow.hpp"

namespace starling::engine {
namespace {

std::vector<CellId> sources_of(const Halo::Reader& reader) {
  std::vector<CellId> sources = reader.across;
  sources.insert(sources.end(), reader.near.begin(), reader.near.end());
  return sources;
}

}  // namespace

void Dataflow::log_stage(const Stage& stage, Jobs& jobs) {
  const Recorder::Pause pause(*rank_.recorder);
  jobs.logged_stage = rank_.recorder->step.stages.size();
  Workload::Stage& logged = rank_.recorder->step.stages.emplace_back();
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
      for (const CellId source : sources) logged.sources.push_back(rank_.tree.number(source));
      logged.tasks.push_back({rank_.tree.number(cell), static_cast<std::uint32_t>(sources.size()),
                              describe(stage, cell, parts).cost});
    }
  }
}

void Dataflow::log_graph() {
  Recorder& recorder = *rank_.recorder;
  const Recorder::Pause pause(recorder);
  for (const Jobs& jobs : stages_) {
    const DataId replies = recorder.step.stages[jobs.logged_stage].replies;
    if (replies == DataId::count) continue;
    for (const CellId id : jobs.cells) log_part(replies, id);
  }
  recorder.step.stages.back().ends_graph = true;

  for (std::size_t index = 0; index < fields_.size(); ++index) {
    const auto field = static_cast<DataId>(index);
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

void Dataflow::log_part(DataId field, CellId id) {
  comm::Bytes bytes;
  comm::Writer writer(bytes);
  state(field).pack(id, writer);
  rank_.recorder->step.parts.push_back(
      {field, rank_.tree.number(id), static_cast<std::uint32_t>(bytes.size())});
}

}  // namespace starling::engine
