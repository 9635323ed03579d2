#include "numa/pinning.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace starling::numa {
namespace {

struct Seat {
  Place place;
  unsigned sibling = 0;  ///< Position among the hardware threads of its core.
  unsigned turn = 0;     ///< Position among its node's seats with the same `sibling`.
};

std::vector<Seat> seats_of(const Topology& topology) {
  std::map<unsigned, unsigned> seats_in_core;
  std::map<std::pair<unsigned, unsigned>, unsigned> seats_in_round;
  std::vector<Seat> seats;
  seats.reserve(topology.places.size());
  for (const Place& place : topology.places) {
    const unsigned sibling = seats_in_core[place.core]++;
    seats.push_back({place, sibling, seats_in_round[{place.numa_node, sibling}]++});
  }
  return seats;
}

auto across_nodes(const Seat& seat) { return std::tuple(seat.sibling, seat.turn, seat.place.numa_node); }
auto node_by_node(const Seat& seat) { return std::tuple(seat.sibling, seat.place.numa_node, seat.turn); }

}  // namespace

std::vector<Place> place_threads(const Topology& topology, Pinning pinning, unsigned threads) {
  if (pinning == Pinning::none) return {};

  std::vector<Seat> seats = seats_of(topology);
  const bool compact = pinning == Pinning::compact && threads < topology.cores();
  std::ranges::sort(seats, {}, compact ? node_by_node : across_nodes);

  std::vector<Place> places(threads);
  for (unsigned thread = 0; thread < threads; ++thread) places[thread] = seats[thread % seats.size()].place;
  std::ranges::stable_sort(places, {}, &Place::numa_node);
  return places;
}

}  // namespace starling::numa
