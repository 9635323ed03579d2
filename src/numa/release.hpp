#pragma once

#include <cstddef>
#include <span>

// Giving memory back to the system, so that the next large allocation does not add to the peak.
namespace starling::numa {

/// The whole pages within `spent`, whose contents are lost.
void release_pages(std::span<std::byte> spent);

/// What has been freed, and the allocator keeps for small requests.
void release_freed_memory();

/// The opposite, from now on: some tens of megabytes stay with the process, so that each step need not fault
/// them in again.
void keep_freed_memory();

/// The same, however much is free.
void keep_whole_heap();

/// The allocator puts off sorting freed blocks until a thread next asks for one. This does the caller's now.
void sort_freed_memory();

/// From now on, large blocks lie outside the heap. In it they would stay resident once freed, and small
/// blocks would spread over them.
void map_large_blocks();

}  // namespace starling::numa
