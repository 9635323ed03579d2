#pragma once

#include "model/schedule.hpp"

namespace starling::model {

/// Each rank has a link to the network in each direction, which carries one message at a time.
struct Cluster {
  int ranks = 1, threads = 1;
  double latency = 2e-6;      ///< Seconds.
  double bandwidth = 12.5e9;  ///< Bytes a second, of each link.
};

struct Playback {
  double seconds = 0;
  double busy = 0;  ///< Seconds in tasks, over all threads.
};

/// A simulation by discrete events, in which no thread rests while a task of its rank is ready.
Playback play(const Schedule& schedule, const Cluster& cluster);

}  // namespace starling::model
