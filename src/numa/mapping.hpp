#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace starling::numa {

/// Zeroed pages straight from the system, none of them touched. They start at a huge page's boundary and are
/// fenced off from their neighbours, so that the kernel accounts for them apart.
class Mapping {
 public:
  Mapping() = default;

  /// Whole pages of `page` bytes. Throws a RunError if the system has none to give.
  Mapping(std::size_t bytes, std::size_t page);

  [[nodiscard]] std::span<std::byte> bytes() const { return reserved_ ? usable_ : std::span<std::byte>{}; }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(void* start) const;
  };

  std::unique_ptr<void, Unmap> reserved_;
  std::span<std::byte> usable_;
};

}  // namespace starling::numa
