#include "model/schedule.hpp"

#include <fmt/format.h>

#include <iterator>

namespace starling::model {

std::string to_text(const Schedule& schedule) {
  std::string text = fmt::format("{} {}\n", schedule.jobs.size(), schedule.links.size());
  const auto out = std::back_inserter(text);
  for (const auto& [kind, rank, peer, ticket, seconds, bytes] : schedule.jobs)
    fmt::format_to(out, "{} {} {} {} {} {}\n", static_cast<int>(kind), rank, peer, ticket, seconds, bytes);
  for (const auto& [before, after] : schedule.links) fmt::format_to(out, "{} {}\n", before, after);
  return text;
}

}  // namespace starling::model
