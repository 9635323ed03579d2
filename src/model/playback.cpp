#include "model/playback.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "tasks/adjacency.hpp"

namespace starling::model {
namespace {

template <class Key>
using LeastFirst =
    std::priority_queue<std::pair<Key, JobId>, std::vector<std::pair<Key, JobId>>, std::greater<>>;

class Player {
 public:
  Player(const Schedule& schedule, const Cluster& cluster)
      : jobs_(schedule.jobs), cluster_(cluster), blockers_(jobs_.size()), hosts_(cluster.ranks) {
    successors_.assign(static_cast<JobId>(jobs_.size()), schedule.links);
    for (const tasks::Link& link : schedule.links) ++blockers_[link.target];
  }

  Playback run() {
    for (JobId id = 0; id < jobs_.size(); ++id) {
      if (blockers_[id] == 0) release(id);
    }
    for (start_tasks(); !ends_.empty(); start_tasks()) {
      now_ = ends_.top().first;
      while (!ends_.empty() && ends_.top().first <= now_) {
        const JobId id = ends_.top().second;
        ends_.pop();
        end(id);
      }
    }
    return {now_, busy_};
  }

 private:
  using Kind = Schedule::Job::Kind;

  struct Host {
    LeastFirst<std::uint32_t> ready;
    int running = 0;
    double sends_until = 0, receives_until = 0;
  };

  void release(JobId id) {
    const Schedule::Job& job = jobs_[id];
    if (job.kind == Kind::task) {
      hosts_[job.rank].ready.emplace(job.ticket, id);
      stirred_.push_back(job.rank);
    } else {
      ends_.emplace(job.kind == Kind::message ? transmit(job) : now_, id);
    }
  }

  /// Returns when the message arrives.
  double transmit(const Schedule::Job& message) {
    const double seconds = message.bytes / cluster_.bandwidth;
    double& sent = hosts_[message.rank].sends_until;
    double& received = hosts_[message.peer].receives_until;
    sent = std::max(sent, now_) + seconds;
    received = std::max(received, now_) + seconds;
    return std::max(sent, received) + cluster_.latency;
  }

  void end(JobId id) {
    if (const Schedule::Job& job = jobs_[id]; job.kind == Kind::task) {
      --hosts_[job.rank].running;
      stirred_.push_back(job.rank);
    }
    for (const JobId next : successors_[id]) {
      if (--blockers_[next] == 0) release(next);
    }
  }

  void start_tasks() {
    for (const int rank : stirred_) {
      for (Host& host = hosts_[rank]; host.running < cluster_.threads && !host.ready.empty();
           ++host.running) {
        const JobId id = host.ready.top().second;
        host.ready.pop();
        busy_ += jobs_[id].seconds;
        ends_.emplace(now_ + jobs_[id].seconds, id);
      }
    }
    stirred_.clear();
  }

  std::span<const Schedule::Job> jobs_;
  Cluster cluster_;
  tasks::Adjacency successors_;
  std::vector<std::uint32_t> blockers_;
  std::vector<Host> hosts_;
  std::vector<int> stirred_;  ///< Ranks that may be able to start a task.
  LeastFirst<double> ends_;
  double now_ = 0, busy_ = 0;
};

}  // namespace

Playback play(const Schedule& schedule, const Cluster& cluster) { return Player(schedule, cluster).run(); }

}  // namespace starling::model
