#pragma once

#include <malloc.h>

#include <new>

#include "numa/allocator.hpp"

namespace starling::app {

class GlibcAllocator final : public numa::Allocator {
 public:
  void release_freed_memory() const override { malloc_trim(0); }
  void keep_freed_memory() const override { set_thresholds(32 << 20, 64 << 20); }
  void keep_whole_heap() const override { set_thresholds(32 << 20, -1); }
  void map_large_blocks() const override { set_thresholds(1 << 20, 8 << 20); }

  // One request that no cache can meet sorts up to 10,000 blocks.
  void sort_freed_memory() const override {
    for (int request = 0; request < 64; ++request) ::operator delete(::operator new(4096, std::nothrow));
  }

 private:
  static void set_thresholds(int map_above, int trim_above) {
    mallopt(M_MMAP_THRESHOLD, map_above);
    mallopt(M_TRIM_THRESHOLD, trim_above);
  }
};

}  // namespace starling::app
