// Preloaded into ranks on one host, this holds every message of Starling's back by a millisecond.
//
// Each send is preceded by its time, on a communicator of its own, and a probe sees nothing until it is due.
// A collective takes a millisecond longer for each doubling of the ranks.
#include <mpi.h>

#include <bit>
#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds delay{1};

MPI_Comm side_channel = MPI_COMM_NULL;
Clock::duration collective_delay;
std::map<int, Clock::time_point> next_due;  // By source.
MPI_Request vote = MPI_REQUEST_NULL;
std::optional<Clock::time_point> vote_due;

int after_delay(int status, Clock::duration duration = collective_delay) {
  for (const Clock::time_point due = Clock::now() + duration; Clock::now() < due;) std::this_thread::yield();
  return status;
}

bool is_due(int source) {
  const auto [entry, is_new] = next_due.try_emplace(source);
  if (is_new)
    PMPI_Recv(&entry->second, sizeof(Clock::time_point), MPI_BYTE, source, 0, side_channel,
              MPI_STATUS_IGNORE);
  if (Clock::now() < entry->second) return false;
  next_due.erase(entry);
  return true;
}

bool is_vote_due() {
  int ended = 0;
  PMPI_Request_get_status(vote, &ended, MPI_STATUS_IGNORE);
  if (ended != 0 && !vote_due) vote_due = Clock::now() + collective_delay;
  return vote_due && Clock::now() >= *vote_due;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  const int status = PMPI_Init_thread(argc, argv, required, provided);
  PMPI_Comm_dup(MPI_COMM_WORLD, &side_channel);
  int ranks = 0;
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  collective_delay = delay * std::bit_width(static_cast<unsigned>(ranks - 1));
  return status;
}

int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  const Clock::time_point due = Clock::now() + delay;
  PMPI_Send(&due, sizeof(due), MPI_BYTE, to, 0, side_channel);
  return PMPI_Isend(data, count, type, to, tag, comm, request);
}

// Starling receives whatever a probe has found.
int MPI_Iprobe(int from, int tag, MPI_Comm comm, int* found, MPI_Status* status) {
  const int result = PMPI_Iprobe(from, tag, comm, found, status);
  if (*found != 0 && !is_due(from)) *found = 0;
  return result;
}

int MPI_Probe(int from, int tag, MPI_Comm comm, MPI_Status* status) {
  for (int found = 0; found == 0;) MPI_Iprobe(from, tag, comm, &found, status);
  return MPI_SUCCESS;
}

int MPI_Iallreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                   MPI_Request* request) {
  const int status = PMPI_Iallreduce(in, out, count, type, op, comm, request);
  vote = *request;
  vote_due.reset();
  return status;
}

int MPI_Testsome(int count, MPI_Request* requests, int* ended, int* indices, MPI_Status* statuses) {
  if (vote != MPI_REQUEST_NULL && is_vote_due()) vote = MPI_REQUEST_NULL;
  MPI_Request* hidden = nullptr;
  for (MPI_Request& request : std::span(requests, count)) {
    if (request == vote) hidden = &(request = MPI_REQUEST_NULL);
  }
  const int status = PMPI_Testsome(count, requests, ended, indices, statuses);
  if (hidden != nullptr) *hidden = vote;
  if (*ended == MPI_UNDEFINED) *ended = 0;
  return status;
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return after_delay(PMPI_Allreduce(in, out, count, type, op, comm));
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return after_delay(PMPI_Bcast(data, count, type, root, comm));
}

// It follows synchronous sends, which go there and back.
int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
  return after_delay(PMPI_Ibarrier(comm, request), 2 * delay + collective_delay);
}

int MPI_Sendrecv(const void* in, int in_count, MPI_Datatype in_type, int to, int in_tag, void* out,
                 int out_count, MPI_Datatype out_type, int from, int out_tag, MPI_Comm comm,
                 MPI_Status* status) {
  return after_delay(
      PMPI_Sendrecv(in, in_count, in_type, to, in_tag, out, out_count, out_type, from, out_tag, comm, status),
      delay);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
