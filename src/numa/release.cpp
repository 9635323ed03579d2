#include "numa/release.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <new>

namespace starling::numa {

void release_pages(std::span<std::byte> spent) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* start = spent.data();
  std::size_t size = spent.size();
  if (std::align(page, page, start, size) != nullptr) madvise(start, size - size % page, MADV_DONTNEED);
}

void release_freed_memory() { malloc_trim(0); }

void map_large_blocks() {
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

// One request that no cache can meet sorts up to 10,000 blocks.
void sort_freed_memory() {
  for (int request = 0; request < 64; ++request) ::operator delete(::operator new(4096, std::nothrow));
}

void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

void keep_whole_heap() {
  keep_freed_memory();
  mallopt(M_TRIM_THRESHOLD, -1);
}

}  // namespace starling::numa
