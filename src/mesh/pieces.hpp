#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "mesh/phases.hpp"

namespace starling::mesh {

/// Scattered memory that travels as one message. Both ends list pieces of the same sizes in the same order,
/// so a message holds only values, and an empty list needs none.
class Pieces {
 public:
  template <class T>
  void add(std::span<T> piece) {
    if (piece.empty()) return;
    pieces_.push_back(std::as_writable_bytes(piece));
    size_ += piece.size_bytes();
  }

  void send(Phases& phases, int peer) const;
  void receive(Phases& phases, int peer) const;

 private:
  std::vector<std::span<std::byte>> pieces_;
  std::size_t size_ = 0;
};

/// Adds a phase in which this rank sends outgoing[r] to every rank r, and fills incoming[r] from it.
void add_exchange(Phases& phases, std::span<const Pieces> outgoing, std::span<const Pieces> incoming);

}  // namespace starling::mesh
