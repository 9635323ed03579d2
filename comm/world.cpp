#include "comm/world.hpp"

#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <optional>

#include "comm/native.hpp"
#include "comm/watchdog.hpp"

namespace starling::comm {
namespace {

bool has_session() {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

template <class T>
void reduce(const World& world, std::span<T> values, MPI_Datatype type, MPI_Op operation) {
  if (world.size() == 1) return;
  const Waiting waiting("a reduction over all ranks");
  while (!values.empty()) {
    const std::size_t count = std::min(values.size(), Extent::largest_count);
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(count), type, operation, native(world));
    values = values.subspan(count);
  }
}

std::optional<SharedError> attempt(const World& world, const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const SharedError& error) {
    return error;
  } catch (const InputError& error) {
    return SharedError(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return SharedError(world.out_of_memory().what(), 1);
  } catch (const std::exception& error) {
    return SharedError(error.what(), 1);
  } catch (...) {
    return SharedError("An error of unknown type was thrown.", 1);
  }
}

}  // namespace

World::World() {
  if (!has_session()) return;
  MPI_Comm_rank(native(*this), &rank_);
  MPI_Comm_size(native(*this), &size_);
}

void World::sum(std::span<std::uint64_t> values) const { reduce(*this, values, MPI_UINT64_T, MPI_SUM); }

void World::max(std::span<double> values) const { reduce(*this, values, MPI_DOUBLE, MPI_MAX); }

void World::together(const std::function<void()>& work) const {
  const std::optional<SharedError> error = attempt(*this, work);
  int culprit = error ? rank_ : size_;
  reduce(*this, std::span(&culprit, 1), MPI_INT, MPI_MIN);
  if (culprit == size_) return;

  const std::string mine = error ? error->what() : "";
  std::vector<char> message(mine.begin(), mine.end());
  std::vector<int> status{error ? error->status() : 0};
  broadcast(message, culprit);
  broadcast(status, culprit);
  throw SharedError({message.begin(), message.end()}, status.front());
}

RunError World::out_of_memory() const {
  return {"Out of memory on rank {}. Run on more nodes, or with fewer ranks on each.", rank_};
}

void World::abort(int status) const {
  std::fflush(nullptr);
  if (size_ > 1) MPI_Abort(native(*this), status);
  std::_Exit(status);
}

World::Sizes World::gather_sizes(std::uint64_t mine) const {
  const Waiting waiting("a gather from all ranks");
  Sizes sizes(size_);
  MPI_Allgather(&mine, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, native(*this));
  return sizes;
}

World::Sizes World::transpose_sizes(const Sizes& outgoing) const {
  const Waiting waiting("an exchange among all ranks");
  Sizes incoming(size_);
  MPI_Alltoall(outgoing.data(), 1, MPI_UINT64_T, incoming.data(), 1, MPI_UINT64_T, native(*this));
  return incoming;
}

void World::gather_bytes(std::span<const std::byte> mine, const Sizes& sizes,
                         std::span<std::byte> all) const {
  if (all.empty()) return;
  const Waiting waiting("a gather from all ranks");
  if (all.size() <= Extent::largest_count) {
    const std::vector<int> counts(sizes.begin(), sizes.end());
    std::vector<int> offsets(size_);
    std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
    MPI_Allgatherv(mine.data(), counts[rank_], MPI_BYTE, all.data(), counts.data(), offsets.data(), MPI_BYTE,
                   native(*this));
    return;
  }
  // MPI_Allgatherv's offsets are `int`.
  for (int root = 0; root < size_; ++root) {
    if (root == rank_) std::ranges::copy(mine, all.begin());
    broadcast_bytes(all.first(sizes[root]), root);
    all = all.subspan(sizes[root]);
  }
}

void World::swap_bytes(int to, std::span<const std::byte> outgoing, int from,
                       std::span<std::byte> incoming) const {
  constexpr int tag = 0;
  const Waiting waiting("its part of an exchange", from);
  const Extent out(outgoing.size()), in(incoming.size());
  MPI_Sendrecv(outgoing.data(), out.count(), out.type(), outgoing.empty() ? MPI_PROC_NULL : to, tag,
               incoming.data(), in.count(), in.type(), incoming.empty() ? MPI_PROC_NULL : from, tag,
               native(*this), MPI_STATUS_IGNORE);
}

void World::broadcast_bytes(std::span<std::byte> bytes, int root) const {
  const Waiting waiting("a broadcast", root);
  const Extent extent(bytes.size());
  MPI_Bcast(bytes.data(), extent.count(), extent.type(), root, native(*this));
}

}  // namespace starling::comm
