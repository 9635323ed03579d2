#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <memory>
#include <span>

namespace starling::numa {

/// Gives the system the whole pages within `spent`, whose contents are lost.
inline void release_pages(std::span<std::byte> spent) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* start = spent.data();
  std::size_t size = spent.size();
  if (std::align(page, page, start, size) != nullptr) madvise(start, size - size % page, MADV_DONTNEED);
}

}  // namespace starling::numa
