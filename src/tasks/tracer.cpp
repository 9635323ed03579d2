#include "tasks/tracer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ostream>
#include <string>
#include <string_view>

namespace starling::tasks {
namespace {

double seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }
double in_microseconds(Clock::duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

/// On the host's monotonic clock, so that the traces of its ranks line up.
double timestamp(Clock::time_point time) { return in_microseconds(time.time_since_epoch()); }

std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char c : text) {
    const bool plain = c != '"' && c != '\\' && static_cast<unsigned char>(c) >= ' ';
    json += plain ? std::string(1, c) : fmt::format("\\u{:04x}", static_cast<int>(c));
  }
  return json + '"';
}

}  // namespace

Tracer::Tracer(unsigned workers, std::size_t trace_limit)
    : tracing_(trace_limit > 0), share_(trace_limit / workers), logs_(workers) {
  for (Log& log : logs_)
    log.totals.reserve(32);  // So that a worker's first task of a kind allocates nothing.
}

void Tracer::add_task(WorkerId worker, const Span& span) {
  Log& log = logs_[worker];
  if (tracing_ && log.offered++ < share_) log.tasks.push_back(span);
  if (!counting_) return;
  auto total = std::ranges::find(log.totals, span.kind, &Total::kind);
  if (total == log.totals.end()) total = log.totals.insert(total, {.kind = span.kind});
  total->time += span.end - span.start;
  ++total->count;
}

void Tracer::add_event(WorkerId worker, const Span& span) {
  Log& log = logs_[worker];
  if (tracing_ && log.offered++ < share_) log.events.push_back(span);
}

std::vector<KindTime> Tracer::times() const {
  // Logs tell kinds apart by address, and equal literals need not share one.
  std::map<std::string_view, KindTime> by_name;
  for (const Log& log : logs_) {
    for (const Total& total : log.totals) {
      KindTime& sum = by_name[total.kind];
      sum.kind = total.kind;
      sum.seconds += seconds(total.time);
      sum.count += total.count;
    }
  }
  std::vector<KindTime> times;
  times.reserve(by_name.size());
  for (const auto& [name, time] : by_name) times.push_back(time);
  return times;
}

double Tracer::idle_seconds() const {
  Clock::duration idle{};
  for (const Log& log : logs_) {
    idle += in_runs_;
    for (const Total& total : log.totals) idle -= total.time;
  }
  return seconds(idle) / static_cast<double>(logs_.size());
}

void Tracer::write_trace(std::ostream& out, int rank, std::span<const Mark> marks) const {
  const auto record = [&](std::string_view name, char phase, std::size_t track, const std::string& rest) {
    out << fmt::format(",\n{{\"name\":{},\"ph\":\"{}\",\"pid\":{},\"tid\":{},{}}}", json_string(name), phase,
                       rank, track, rest);
  };
  out << "{\"traceEvents\":[\n"
      << fmt::format(R"({{"name":"process_name","ph":"M","pid":{0},"args":{{"name":"rank {0}"}}}})", rank);

  const auto stretch = [&](std::string_view name, std::string_view category, std::size_t track,
                           const auto& span, const std::string& details) {
    record(name, 'X', track,
           fmt::format(R"("cat":"{}","ts":{:.3f},"dur":{:.3f}{})", category, timestamp(span.start),
                       in_microseconds(span.end - span.start),
                       details.empty() ? "" : R"(,"args":{)" + details + '}'));
  };

  const std::size_t event_track = logs_.size(), mark_track = event_track + 1;
  if (!marks.empty()) record("thread_name", 'M', mark_track, R"("args":{"name":"steps"})");
  for (const Mark& mark : marks) stretch(mark.name, "mark", mark_track, mark, mark.details);
  record("thread_name", 'M', event_track, R"("args":{"name":"events"})");
  std::uint64_t event = 0;
  std::uint64_t dropped = 0;
  for (std::size_t worker = 0; worker < logs_.size(); ++worker) {
    const Log& log = logs_[worker];
    record("thread_name", 'M', worker, fmt::format(R"("args":{{"name":"worker {}"}})", worker));
    for (const Span& span : log.tasks) {
      stretch(span.kind, "task", worker, span,
              span.stolen_from ? fmt::format(R"("stolen_from":{})", *span.stolen_from) : "");
    }
    // Events overlap without nesting, which the format allows only for asynchronous pairs.
    for (const Span& span : log.events) {
      const std::string tag = fmt::format(R"("cat":"event","id":"{}.{}")", rank, event++);
      record(span.kind, 'b', event_track, fmt::format(R"({},"ts":{:.3f})", tag, timestamp(span.start)));
      record(span.kind, 'e', event_track, fmt::format(R"({},"ts":{:.3f})", tag, timestamp(span.end)));
    }
    dropped += log.offered - log.tasks.size() - log.events.size();
  }
  out << fmt::format("\n],\"otherData\":{{\"dropped\":{}}}}}\n", dropped);
}

}  // namespace starling::tasks
