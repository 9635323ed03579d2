#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace starling {

/// What is wrong with the input, gathered so that the user learns all of it from one try.
class Faults {
 public:
  static constexpr std::size_t most_listed = 50;

  /// Each line of `text` is one fault.
  void add(std::string_view text);

  /// Runs one part of the reading, keeps the InputError that it may throw, and says whether it found no
  /// fault. After a fault, reading goes on with a stand-in value, which may lead to false complaints. So
  /// the error is dropped if this part has added a fault already, or if its input is not `sound`.
  bool check(const std::function<void()>& read, bool sound = true);

  [[nodiscard]] bool empty() const { return found_ == 0; }
  [[nodiscard]] const std::vector<std::string>& listed() const { return listed_; }

  /// Throws an InputError with a line for each fault, if there is any.
  void raise() const;

 private:
  std::vector<std::string> listed_;
  std::size_t found_ = 0;
  bool has_more_ = false;
};

}  // namespace starling
