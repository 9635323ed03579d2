#include "params/faults.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.hpp"
#include "params/text.hpp"

namespace starling {

void Faults::add(std::string_view text) {
  for (const std::string_view fault : split(text, '\n')) {
    ++found_;
    if (std::ranges::find(listed_, fault) != listed_.end()) continue;
    has_more_ = listed_.size() == most_listed;
    if (!has_more_) listed_.emplace_back(fault);
  }
}

bool Faults::check(const std::function<void()>& read, bool sound) {
  const std::size_t before = found_;
  try {
    read();
  } catch (const InputError& error) {
    if ((sound && found_ == before) || empty()) add(error.what());
    return false;
  }
  return found_ == before;
}

void Faults::raise() const {
  if (empty()) return;
  throw InputError("{}{}", fmt::join(listed_, "\n  "), has_more_ ? "\n  There are more faults." : "");
}

}  // namespace starling
