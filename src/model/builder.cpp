#include "model/builder.hpp"

#include <algorithm>

#include "tasks/priorities.hpp"

namespace starling::model {
namespace {

/// What a message takes of a thread at each end: MPI's calls, and a copy into fresh memory.
constexpr double seconds_per_message = 1.5e-6, seconds_per_byte = 0.15e-9;

}  // namespace

JobId Builder::add(const Schedule::Job& job, const tasks::Task& estimate) {
  Team& team = teams_[job.rank];
  const JobId id = team.jobs.emplace_back(schedule_.add(job));
  task_of_.resize(id + 1);
  task_of_[id] = job.kind == Schedule::Job::Kind::task ? team.graph.add(estimate, [](tasks::WorkerId) {})
                                                       : team.graph.add_event(estimate);
  return id;
}

JobId Builder::add_task(int rank, const tasks::Task& estimate, double seconds) {
  return add({.kind = Schedule::Job::Kind::task, .rank = rank, .seconds = static_cast<float>(seconds)},
             estimate);
}

JobId Builder::add_join(int rank) { return add({.rank = rank}, {}); }

void Builder::depend(JobId before, JobId after) {
  schedule_.depend(before, after);
  const int rank = schedule_.jobs[before].rank;
  if (rank == schedule_.jobs[after].rank) teams_[rank].graph.depend(task_of_[before], task_of_[after]);
}

Builder::Message Builder::add_message(int from, int to, double bytes, comm::Haste haste) {
  const double seconds = seconds_per_message + seconds_per_byte * bytes;
  const JobId send = add_task(from, comm::send_task(haste), seconds);
  const JobId flight = add(
      {.kind = Schedule::Job::Kind::message, .rank = from, .peer = to, .bytes = static_cast<float>(bytes)},
      comm::sending_event);
  const JobId receive = add_task(to, comm::receive_task, seconds);
  depend(send, flight);
  depend(flight, receive);
  return {send, receive};
}

void Builder::add_gather(std::span<JobId> last, std::vector<double> bytes) {
  std::vector<double> up_to(2 * bytes.size() + 1);
  for (std::size_t i = 1; i < up_to.size(); ++i) up_to[i] = up_to[i - 1] + bytes[(i - 1) % bytes.size()];
  for (int held = 1; held < ranks(); held *= 2) {
    std::vector<JobId> arrivals(ranks());
    for (int rank = 0; rank < ranks(); ++rank) {
      const int to = (rank + ranks() - held) % ranks();
      const auto [send, receive] =
          add_message(rank, to, up_to[rank + std::min(held, ranks() - held)] - up_to[rank]);
      depend(std::exchange(last[rank], send), send);
      arrivals[to] = receive;
    }
    for (int rank = 0; rank < ranks(); ++rank) {
      const JobId both = add_join(rank);
      depend(std::exchange(last[rank], both), both);
      depend(arrivals[rank], both);
    }
  }
}

void Builder::end_graph(int rank) {
  Team& team = teams_[rank];
  if (team.jobs.empty()) return;
  tasks::Adjacency successors;
  successors.assign(team.graph.size(), team.graph.dependencies());
  tasks::Priorities priorities;
  priorities.assign(team.graph, successors, threads_);
  const JobId end = schedule_.add({.rank = rank});
  for (tasks::TaskId task = 0; const JobId job : team.jobs) {
    schedule_.jobs[job].ticket = priorities.ticket(task);
    if (team.last_end) schedule_.depend(*team.last_end, job);
    if (successors[task++].empty()) schedule_.depend(job, end);
  }
  team = {.graph = {}, .jobs = {}, .last_end = end};
}

void Builder::end_graphs() {
  for (int rank = 0; rank < ranks(); ++rank) end_graph(rank);
}

void Builder::run_tasks(std::span<const double> seconds, int tasks) {
  for (int rank = 0; rank < ranks(); ++rank) {
    for (int i = 0; i < tasks; ++i) add_task(rank, {}, seconds[rank] / tasks);
  }
  end_graphs();
}

void Builder::run_gather(std::vector<double> bytes) {
  std::vector<JobId> last(ranks());
  for (int rank = 0; rank < ranks(); ++rank) last[rank] = add_join(rank);
  add_gather(last, std::move(bytes));
  end_graphs();
}

}  // namespace starling::model
