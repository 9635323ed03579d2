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

std::shared_ptr<Communicator> all_ranks() {
  static const auto all = std::make_shared<Communicator>(MPI_COMM_WORLD);
  return all;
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

/// Sends the first bytes of what is `held` to one rank, and appends a message of any size from another.
void pass_on(const World& world, int to, std::size_t bytes, int from, Untouched<std::byte>& held) {
  constexpr int tag = 0;
  const Waiting waiting("a gather from all ranks");
  const Extent out(bytes);
  MPI_Request sending = MPI_REQUEST_NULL;
  MPI_Isend(held.data(), out.count(), out.type(), to, tag, native(world), &sending);

  MPI_Status status;
  MPI_Probe(from, tag, native(world), &status);
  MPI_Count size = 0;
  MPI_Get_elements_x(&status, MPI_BYTE, &size);
  const Extent in(static_cast<std::size_t>(size));
  Untouched<std::byte> both(held.size() + static_cast<std::size_t>(size));
  MPI_Recv(both.data() + held.size(), in.count(), in.type(), from, tag, native(world), MPI_STATUS_IGNORE);
  std::ranges::copy(held, both.begin());
  MPI_Wait(&sending, MPI_STATUS_IGNORE);
  held = std::move(both);
}

/// Enters the numbers that have arrived, by their senders.
void take_numbers(const World& world, int tag, std::span<std::uint64_t> incoming) {
  for (;;) {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, tag, native(world), &found, &message, &status);
    if (found == 0) return;
    MPI_Mrecv(&incoming[status.MPI_SOURCE], 1, MPI_UINT64_T, &message, MPI_STATUS_IGNORE);
  }
}

/// What precedes each rank's bytes in a gather.
struct Label {
  std::int64_t origin;
  std::uint64_t size;
};

Label label_at(std::span<const std::byte> bytes, std::size_t offset) {
  Label label{};
  Reader(bytes.subspan(offset))(label);
  return label;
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

Communicator::~Communicator() {
  if (handle != MPI_COMM_WORLD && has_session()) MPI_Comm_free(&handle);
}

World::World(std::shared_ptr<Communicator> communicator) : communicator_(std::move(communicator)) {
  if (!communicator_) return;
  MPI_Comm_rank(native(*this), &rank_);
  MPI_Comm_size(native(*this), &size_);
}

World::World() : World(has_session() ? all_ranks() : nullptr) {}

World World::borrow(int fortran_handle) {
  if (!has_session())
    throw InputError("MPI has not started, or is another library than Starling was built with.");
  int support = MPI_THREAD_SINGLE;
  MPI_Query_thread(&support);
  if (support < MPI_THREAD_SERIALIZED) throw InputError("Start MPI with at least MPI_THREAD_SERIALIZED.");
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_Comm_f2c(fortran_handle), &copy);
  MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);
  return World(std::make_shared<Communicator>(copy));
}

World World::split(int part) const {
  if (size_ == 1) return *this;
  MPI_Comm some = MPI_COMM_NULL;
  MPI_Comm_split(native(*this), part, rank_, &some);
  return World(std::make_shared<Communicator>(some));
}

World World::on_this_host() const {
  if (size_ == 1) return *this;
  MPI_Comm some = MPI_COMM_NULL;
  MPI_Comm_split_type(native(*this), MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &some);
  return World(std::make_shared<Communicator>(some));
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

// Hoefler, Siebert and Lumsdaine (2010): a rank enters a barrier once its own numbers have been taken, and
// takes others' until all ranks have entered it.
std::vector<std::uint64_t> World::transpose(std::span<const std::uint64_t> outgoing) const {
  if (size_ == 1) return {outgoing.begin(), outgoing.end()};
  const Waiting waiting("an exchange among all ranks");
  communicator_->round = 1 - communicator_->round;
  const int tag = first_transpose_tag + communicator_->round;

  // Some networks end the job when a rank has too many messages under way.
  constexpr std::size_t most_under_way = 12;
  std::vector<std::uint64_t> incoming(size_);
  std::vector<MPI_Request> requests;
  const auto take_until_complete = [&] {
    for (int complete = 0; complete == 0;) {
      take_numbers(*this, tag, incoming);
      MPI_Testall(static_cast<int>(requests.size()), requests.data(), &complete, MPI_STATUSES_IGNORE);
    }
    requests.clear();
  };
  for (int shift = 0; shift < size_; ++shift) {
    const int peer = (rank_ + shift) % size_;
    if (outgoing[peer] != 0)
      MPI_Issend(&outgoing[peer], 1, MPI_UINT64_T, peer, tag, native(*this), &requests.emplace_back());
    if (requests.size() == most_under_way) take_until_complete();
  }
  take_until_complete();
  MPI_Ibarrier(native(*this), &requests.emplace_back());
  take_until_complete();
  return incoming;
}

// Bruck et al. (1997): in each round a rank doubles the run of ranks, from itself upward, whose parts it has.
// MPI_Allgatherv would need the sizes first, which is a second collective with an entry for every rank.
World::Gathered World::gather_parts(std::span<const std::byte> mine) const {
  Gathered all;
  auto& [room, parts] = all;
  if (!mine.empty()) {
    const Label label{rank_, mine.size()};
    room.resize(sizeof label + mine.size());
    std::ranges::copy(mine, std::ranges::copy(std::as_bytes(std::span(&label, 1)), room.begin()).out);
  }
  for (int held = 1; held < size_; held *= 2) {
    std::size_t lacked = 0;
    while (lacked < room.size() && (label_at(room, lacked).origin - rank_ + size_) % size_ < size_ - held)
      lacked += sizeof(Label) + label_at(room, lacked).size;
    pass_on(*this, (rank_ - held + size_) % size_, lacked, (rank_ + held) % size_, room);
  }
  std::ptrdiff_t from_here_up = 0;
  for (std::size_t offset = 0; offset < room.size(); offset += sizeof(Label) + parts.back().size()) {
    const auto [origin, size] = label_at(room, offset);
    parts.push_back(std::span(room).subspan(offset + sizeof(Label), size));
    from_here_up += origin >= rank_ ? 1 : 0;
  }
  std::ranges::rotate(parts, parts.begin() + from_here_up);
  return all;
}

void World::exchange_in_turn(const std::function<std::span<const std::byte>(int to)>& outgoing,
                             const std::function<std::span<std::byte>(int from)>& incoming) const {
  constexpr int tag = 0;
  for (int shift = 1; shift < size_; ++shift) {
    const int to = (rank_ + shift) % size_, from = (rank_ + size_ - shift) % size_;
    const std::span<const std::byte> leaving = outgoing(to);
    const std::span<std::byte> arriving = incoming(from);
    if (leaving.empty() && arriving.empty()) continue;
    const Waiting waiting("its part of an exchange", from);
    const Extent out(leaving.size()), in(arriving.size());
    MPI_Sendrecv(leaving.data(), out.count(), out.type(), leaving.empty() ? MPI_PROC_NULL : to, tag,
                 arriving.data(), in.count(), in.type(), arriving.empty() ? MPI_PROC_NULL : from, tag,
                 native(*this), MPI_STATUS_IGNORE);
  }
}

void World::broadcast_bytes(std::span<std::byte> bytes, int root) const {
  const Waiting waiting("a broadcast", root);
  const Extent extent(bytes.size());
  MPI_Bcast(bytes.data(), extent.count(), extent.type(), root, native(*this));
}

}  // namespace starling::comm
