// Preloaded into ranks, this has each print its peak memory, what of that MPI shares among the ranks of a
// host, and the most messages that it had under way.
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace {

std::multiset<MPI_Request> under_way;
std::size_t most = 0;

int started(int status, const MPI_Request* request) {
  under_way.insert(*request);
  most = std::max(most, under_way.size());
  return status;
}

/// MPI sets a request to null when it has ended.
int completing(std::span<MPI_Request> requests, const auto& call) {
  const std::vector before(requests.begin(), requests.end());
  const int status = call();
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const auto entry = requests[i] == MPI_REQUEST_NULL ? under_way.find(before[i]) : under_way.end();
    if (entry != under_way.end()) under_way.erase(entry);
  }
  return status;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
int MPI_Isend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return started(PMPI_Isend(data, count, type, to, tag, comm, request), request);
}

int MPI_Issend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
               MPI_Request* request) {
  return started(PMPI_Issend(data, count, type, to, tag, comm, request), request);
}

int MPI_Irecv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return started(PMPI_Irecv(data, count, type, from, tag, comm, request), request);
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  return completing({request, 1}, [&] { return PMPI_Wait(request, status); });
}

int MPI_Testall(int count, MPI_Request* requests, int* ended, MPI_Status* statuses) {
  return completing(std::span(requests, count),
                    [&] { return PMPI_Testall(count, requests, ended, statuses); });
}

int MPI_Testsome(int count, MPI_Request* requests, int* ended, int* indices, MPI_Status* statuses) {
  return completing(std::span(requests, count),
                    [&] { return PMPI_Testsome(count, requests, ended, indices, statuses); });
}

int MPI_Finalize() {
  std::map<std::string, std::string> memory;
  std::ifstream status("/proc/self/status");
  for (std::string name, value; std::getline(status, name, ':') && std::getline(status, value);)
    memory[name] = value;
  std::printf("Peak: %ld kB, %ld of them shared, %zu messages\n", std::stol(memory["VmHWM"]),
              std::stol(memory["RssShmem"]), most);
  return PMPI_Finalize();
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
