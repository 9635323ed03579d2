#pragma once

namespace starling::comm {

/// Whether the launcher, if there is one, calls this process rank 0. It needs no Session.
bool is_first_launched();

/// Starts MPI and ends it. A process has at most one, made before any other thread or any World.
///
/// Keep it alive while errors are reported: one that an exception unwinds does not wait for the other
/// ranks, which may never come, and leaves the launcher to end them.
class Session {
 public:
  /// Throws an InputError under a launcher that belongs to another MPI.
  Session();
  ~Session();

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

 private:
  bool has_started_mpi_ = false;
};

}  // namespace starling::comm
