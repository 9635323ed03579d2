#pragma once

#include <mpi.h>

#include <cstddef>
#include <limits>

#include "comm/world.hpp"

// The one header that shows MPI: for this layer, and for libraries that communicate by themselves.
namespace starling::comm {

/// What all copies of a World share.
struct Communicator {
  explicit Communicator(MPI_Comm its_handle) : handle(its_handle) {}
  ~Communicator();

  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  MPI_Comm handle;
  int round = 0;  ///< Of World::transpose(). A rank may send for the next call while another is in this one.
};

/// MPI must have started, even on one rank.
inline MPI_Comm native(const World& world) {
  return world.communicator() != nullptr ? world.communicator()->handle : MPI_COMM_SELF;
}

/// The tags from this one up to 32767, the largest that every MPI allows, are for World::transpose().
inline constexpr int first_transpose_tag = 32766;

/// Any number of bytes as a count and a datatype, for MPI-3's `int` counts. It may be destroyed as soon
/// as the call that took it has returned, even a non-blocking one.
class Extent {
 public:
  static constexpr std::size_t largest_count = std::numeric_limits<int>::max();

  /// Beyond `block` bytes, the type is made of whole blocks and a remainder.
  explicit Extent(std::size_t bytes, std::size_t block = largest_count);
  ~Extent();

  Extent(const Extent&) = delete;
  Extent& operator=(const Extent&) = delete;

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] MPI_Datatype type() const { return type_; }

 private:
  int count_ = 1;
  MPI_Datatype type_ = MPI_BYTE;
};

}  // namespace starling::comm
