// Plays what `starling model --schedule` has written in SimGrid, and prints the seconds.
//
//   simgrid_replay FILE RANKS THREADS MICROSECONDS GIGABYTES_A_SECOND
//
// Each thread is an actor. Messages are flows that share each rank's link fairly, where Starling's model
// queues them.
#include <fstream>
#include <iostream>
#include <set>
#include <simgrid/s4u.hpp>
#include <string>
#include <vector>

namespace {

namespace s4u = simgrid::s4u;

struct Job {
  int kind = 0, rank = 0, peer = 0;
  unsigned ticket = 0;
  double seconds = 0, bytes = 0;
  int blockers = 0;
  std::vector<std::size_t> successors;
};

struct Rank {
  s4u::Host* host = nullptr;
  s4u::SemaphorePtr waiting = s4u::Semaphore::create(0);
  std::set<std::pair<unsigned, std::size_t>> ready;
};

class Replay {
 public:
  Replay(int ranks, int threads, double latency, double bandwidth) : ranks_(ranks) {
    s4u::NetZone* zone = s4u::create_star_zone("cluster");
    for (int number = 0; Rank & rank : ranks_) {
      const std::string name = std::to_string(number++);
      rank.host = zone->create_host(name, speed)->set_core_count(threads)->seal();
      const auto* link = zone->create_split_duplex_link(name, bandwidth)->set_latency(latency / 2)->seal();
      zone->add_route(rank.host->get_netpoint(), nullptr, nullptr, nullptr,
                      {{link, s4u::LinkInRoute::Direction::UP}}, true);
    }
    zone->seal();
    for (Rank& rank : ranks_) {
      for (int i = 0; i < threads; ++i)
        s4u::Actor::create("thread", rank.host, [this, &rank] { work(rank); })->daemonize();
    }
  }

  void start(std::istream& file) {
    s4u::Actor::create("steps", ranks_[0].host, [this, &file] {
      for (std::size_t jobs = 0, links = 0; file >> jobs >> links; step_ended_->acquire())
        start_step(file, jobs, links);
    });
  }

 private:
  static constexpr double speed = 1e9;

  void start_step(std::istream& file, std::size_t jobs, std::size_t links) {
    jobs_.assign(unfinished_ = jobs, {});
    for (Job& job : jobs_) file >> job.kind >> job.rank >> job.peer >> job.ticket >> job.seconds >> job.bytes;
    for (std::size_t before = 0, after = 0; links > 0 && file >> before >> after; --links) {
      jobs_.at(before).successors.push_back(after);
      ++jobs_.at(after).blockers;
    }
    std::vector<std::size_t> first;
    for (std::size_t id = 0; id < jobs; ++id) {
      if (jobs_[id].blockers == 0) first.push_back(id);
    }
    release(first);
  }

  void release(std::vector<std::size_t> unblocked) {
    std::vector<Rank*> stirred;
    while (!unblocked.empty()) {
      const std::size_t id = unblocked.back();
      unblocked.pop_back();
      Rank& rank = ranks_.at(jobs_[id].rank);
      if (jobs_[id].kind == 0) {
        rank.ready.emplace(jobs_[id].ticket, id);
        stirred.push_back(&rank);
      } else if (jobs_[id].kind == 1) {
        s4u::Actor::create("message", rank.host, [this, id] { carry(id); });
      } else {
        end(id, unblocked);
      }
    }
    for (const Rank* rank : stirred) rank->waiting->release();
  }

  void end(std::size_t id, std::vector<std::size_t>& unblocked) {
    for (const std::size_t next : jobs_[id].successors) {
      if (--jobs_[next].blockers == 0) unblocked.push_back(next);
    }
    if (--unfinished_ == 0) step_ended_->release();
  }

  void end(std::size_t id) {
    std::vector<std::size_t> unblocked;
    end(id, unblocked);
    release(std::move(unblocked));
  }

  void carry(std::size_t id) {
    const Job& job = jobs_[id];
    s4u::Comm::sendto(ranks_[job.rank].host, ranks_.at(job.peer).host, static_cast<std::uint64_t>(job.bytes));
    end(id);
  }

  [[noreturn]] void work(Rank& rank) {
    for (;;) {
      rank.waiting->acquire();
      const std::size_t id = rank.ready.extract(rank.ready.begin()).value().second;
      s4u::this_actor::execute(speed * jobs_[id].seconds);
      end(id);
    }
  }

  std::vector<Rank> ranks_;
  std::vector<Job> jobs_;
  std::size_t unfinished_ = 0;
  s4u::SemaphorePtr step_ended_ = s4u::Semaphore::create(0);
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  std::ifstream file(words.size() == 6 ? words[1] : "");
  if (!file) {
    std::cerr << "Usage: simgrid_replay FILE RANKS THREADS MICROSECONDS GIGABYTES_A_SECOND\n";
    return 2;
  }
  s4u::Engine engine(&argc, argv);
  xbt_log_control_set("root.threshold:warning");
  // A cluster's network has no TCP window or acknowledgements.
  for (const char* setting :
       {"network/model:CM02", "network/TCP-gamma:0", "network/crosstraffic:0", "contexts/stack-size:64"})
    s4u::Engine::set_config(setting);
  Replay replay(std::stoi(words[2]), std::stoi(words[3]), 1e-6 * std::stod(words[4]),
                1e9 * std::stod(words[5]));
  replay.start(file);
  engine.run();
  std::cout << s4u::Engine::get_clock() << '\n';
}
