#pragma once

#include <cstdint>

namespace starling {

/// The threads that do a library call's work, and where they and its data go. The caller is one of them.
/// The values mean what the command line's do: see docs/scheduler.md and docs/placement.md.
struct Team {
  enum class Pinning : std::uint8_t { equal, compact, none };
  enum class Stealing : std::uint8_t { prefer_local, local_and_remote, local_only };
  enum class Memory : std::uint8_t { local, first_touch, interleave, replicate };

  unsigned threads = 1;

  /// Pinning binds the thread that makes an object until it destroys that object. Without it, `local` and
  /// `replicate` are `first_touch`.
  Pinning pinning = Pinning::none;
  Stealing stealing = Stealing::local_and_remote;
  Memory memory = Memory::replicate;  ///< For data that is written, that is `local`.
  bool huge_pages = true;
};

}  // namespace starling
