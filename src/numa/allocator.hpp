#pragma once

namespace starling::numa {

/// The process's memory allocator. It belongs to the program, so here each request does nothing.
class Allocator {
 public:
  virtual ~Allocator() = default;

  /// Gives the system what has been freed, so that the next large allocation does not add to the peak.
  virtual void release_freed_memory() const {}

  /// The opposite, from now on: some tens of megabytes stay with the process, so that each step need not
  /// fault them in again.
  virtual void keep_freed_memory() const {}

  /// The same, however much is free.
  virtual void keep_whole_heap() const {}

  /// From now on, large blocks lie outside the heap. In it they would stay resident once freed, and small
  /// blocks would spread over them.
  virtual void map_large_blocks() const {}

  /// An allocator may put off sorting freed blocks until a thread next asks for one. This does the caller's
  /// now.
  virtual void sort_freed_memory() const {}
};

inline const Allocator untouched_allocator;

}  // namespace starling::numa
