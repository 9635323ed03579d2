#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/untouched.hpp"
#include "comm/bytes.hpp"

namespace starling::comm {

/// An error that every rank throws at the same point, so one can report it and all can leave in order.
class SharedError : public Error {
 public:
  SharedError(const std::string& message, int status) : Error(message), status_(status) {}

  /// The exit status: 2 for an InputError, 1 for anything else.
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

struct Communicator;

/// All ranks. Members are collective, but for rank(), size() and the last two. T is trivially copyable.
/// Collectives belong between the runs of task graphs; inside one, use a Mailbox.
class World {
 public:
  /// Without a Session it is a world of one rank, whose collectives never call MPI.
  World();

  /// This rank by itself, with or without a Session.
  static World alone() { return World(nullptr); }

  /// The ranks of a communicator of the caller's, given as its Fortran handle. Its messages stay apart.
  static World borrow(int fortran_handle);

  /// The ranks that name the same `part`, or that are on the same host, in their present order.
  [[nodiscard]] World split(int part) const;
  [[nodiscard]] World on_this_host() const;

  /// For native.hpp.
  [[nodiscard]] Communicator* communicator() const { return communicator_.get(); }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// Element by element, in place.
  void sum(std::span<std::uint64_t> values) const;
  void max(std::span<double> values) const;

  struct Gathered {
    Untouched<std::byte> room;
    std::vector<std::span<const std::byte>>
        parts;  ///< Within the room. In rank order, without the empty ones.
  };

  /// all_gather() for bytes, which it leaves where they have arrived.
  [[nodiscard]] Gathered gather_parts(std::span<const std::byte> mine) const;

  /// Every rank's items, in rank order. It takes log2(ranks) rounds, and a rank with no items adds no byte.
  template <class T>
  std::vector<T> all_gather(const std::vector<T>& mine) const;

  /// exchange() for one number to each rank. A zero takes no message.
  [[nodiscard]] std::vector<std::uint64_t> transpose(std::span<const std::uint64_t> outgoing) const;

  /// Sends outgoing[r] to rank r, and returns what each rank sent to this one.
  /// Each outgoing buffer is freed once sent, and this rank's own is moved.
  template <class T>
  std::vector<std::vector<T>> exchange(std::vector<std::vector<T>> outgoing) const;

  /// exchange() where both sides know the sizes. It calls back for one peer's buffers at a time.
  void exchange_in_turn(const std::function<std::span<const std::byte>(int to)>& outgoing,
                        const std::function<std::span<std::byte>(int from)>& incoming) const;

  template <class T>
  void broadcast(std::vector<T>& items, int root = 0) const;

  /// Runs `work`, which must not communicate. If it throws on any rank, every rank throws the lowest
  /// such rank's error as a SharedError.
  void together(const std::function<void()>& work) const;

  /// What to tell the user of a std::bad_alloc on this rank.
  [[nodiscard]] RunError out_of_memory() const;

  /// Ends every rank at once: the way out of a fault that the others cannot be told of.
  [[noreturn]] void abort(int status) const;

 private:
  explicit World(std::shared_ptr<Communicator> communicator);

  template <class T>
  static std::span<std::byte> resized(std::vector<T>& items, std::uint64_t bytes) {
    static_assert(std::is_trivially_copyable_v<T>);
    items.resize(bytes / sizeof(T));
    return std::as_writable_bytes(std::span(items));
  }

  void broadcast_bytes(std::span<std::byte> bytes, int root) const;

  std::shared_ptr<Communicator> communicator_;
  int rank_ = 0, size_ = 1;
};

template <class T>
std::vector<T> World::all_gather(const std::vector<T>& mine) const {
  if (size_ == 1) return mine;
  const auto [room, parts] = gather_parts(std::as_bytes(std::span(mine)));
  std::uint64_t size = 0;
  for (const std::span<const std::byte> part : parts) size += part.size();
  std::vector<T> all;
  std::byte* end = resized(all, size).data();
  for (const std::span<const std::byte> part : parts) end = std::ranges::copy(part, end).out;
  return all;
}

template <class T>
std::vector<std::vector<T>> World::exchange(std::vector<std::vector<T>> outgoing) const {
  if (std::ssize(outgoing) != size_) {
    throw RunError("An exchange among {} ranks was given {} buffers.", size_, outgoing.size());
  }
  std::vector<std::uint64_t> sizes(size_);
  for (int peer = 0; peer < size_; ++peer) sizes[peer] = outgoing[peer].size() * sizeof(T);
  sizes = transpose(sizes);

  std::vector<std::vector<T>> incoming(size_);
  incoming[rank_] = std::move(outgoing[rank_]);
  std::vector<T> leaving;
  exchange_in_turn([&](int to) { return std::as_bytes(std::span(leaving = std::move(outgoing[to]))); },
                   [&](int from) { return resized(incoming[from], sizes[from]); });
  return incoming;
}

template <class T>
void World::broadcast(std::vector<T>& items, int root) const {
  if (size_ == 1) return;
  std::uint64_t bytes = items.size() * sizeof(T);
  broadcast_bytes(std::as_writable_bytes(std::span(&bytes, 1)), root);
  broadcast_bytes(resized(items, bytes), root);
}

}  // namespace starling::comm
