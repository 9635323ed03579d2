#include "mesh/pieces.hpp"

#include <cstring>

#include "base/error.hpp"

namespace starling::mesh {

void Pieces::send(Phases& phases, int peer) const {
  if (size_ == 0) return;
  phases.send(peer, [this](comm::Bytes& bytes) {
    bytes.reserve(size_);
    for (const std::span<std::byte> piece : pieces_) bytes.insert(bytes.end(), piece.begin(), piece.end());
  });
}

void Pieces::receive(Phases& phases, int peer) const {
  if (size_ == 0) return;
  phases.receive(peer, [this, peer](std::span<const std::byte> bytes) {
    if (bytes.size() != size_) {
      throw RunError("Rank {} sent {} bytes of the mesh where {} were due.", peer, bytes.size(), size_);
    }
    for (const std::span<std::byte> piece : pieces_) {
      std::memcpy(piece.data(), bytes.data(), piece.size());
      bytes = bytes.subspan(piece.size());
    }
  });
}

void add_exchange(Phases& phases, std::span<const Pieces> outgoing, std::span<const Pieces> incoming) {
  for (int peer = 0; peer < std::ssize(outgoing); ++peer) {
    outgoing[peer].send(phases, peer);
    incoming[peer].receive(phases, peer);
  }
  phases.end();
}

}  // namespace starling::mesh
