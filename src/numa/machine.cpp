#include "numa/machine.hpp"

#include <hwloc.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/error.hpp"
#include "base/sort_unique.hpp"

namespace starling::numa {
namespace {

using TopologyHandle = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using BitmapHandle = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

const char* setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

TopologyHandle load_topology() {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) throw RunError("hwloc failed to start.");
  TopologyHandle topology(raw, hwloc_topology_destroy);

  // hwloc reads these variables too, but falls back to the real machine in silence if they are wrong.
  if (const char* description = setting("HWLOC_SYNTHETIC")) {
    if (hwloc_topology_set_synthetic(raw, description) != 0 || hwloc_topology_load(raw) != 0) {
      throw InputError(R"(HWLOC_SYNTHETIC="{}" is not a topology. Try "pack:2 numa:1 core:4 pu:2".)",
                       description);
    }
  } else if (const char* path = setting("HWLOC_XMLFILE")) {
    if (hwloc_topology_set_xml(raw, path) != 0 || hwloc_topology_load(raw) != 0) {
      throw InputError("HWLOC_XMLFILE: cannot read a topology from {}. Write one with lstopo.", path);
    }
  } else if (hwloc_topology_load(raw) != 0) {
    throw RunError("hwloc cannot read this machine's topology. Run with --pinning=none.");
  }
  return topology;
}

/// hwloc lists, and would bind to, hardware threads outside the mask that the launcher gave us.
BitmapHandle affinity_mask(hwloc_topology_t topology) {
  BitmapHandle mask(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (!mask) throw std::bad_alloc();
  if (hwloc_topology_is_thissystem(topology) == 0 ||
      hwloc_get_cpubind(topology, mask.get(), HWLOC_CPUBIND_THREAD) != 0) {
    hwloc_bitmap_copy(mask.get(), hwloc_topology_get_topology_cpuset(topology));
  }
  return mask;
}

Place place_of(hwloc_topology_t topology, hwloc_obj_t pu) {
  // Where several memories serve a core, hwloc numbers the nearest first.
  const hwloc_obj* node =
      hwloc_get_next_obj_covering_cpuset_by_type(topology, pu->cpuset, HWLOC_OBJ_NUMANODE, nullptr);
  const hwloc_obj* core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, pu);
  return {.numa_node = node != nullptr ? node->logical_index : 0,
          .core = (core != nullptr ? core : pu)->logical_index,
          .pu = pu->logical_index};
}

void check_binding(int status, const Place& place) {
  if (status == 0) return;
  throw RunError("Cannot bind a thread to hardware thread {}: {}. Run with --pinning=none.", place.pu,
                 std::generic_category().message(errno));
}

}  // namespace

struct Machine::Hwloc {
  TopologyHandle topology = load_topology();
  BitmapHandle mask = affinity_mask(topology.get());

  [[nodiscard]] hwloc_const_cpuset_t cpuset(const Place& place) const {
    return hwloc_get_obj_by_type(topology.get(), HWLOC_OBJ_PU, place.pu)->cpuset;
  }
};

Machine::Machine() : hwloc_(std::make_unique<Hwloc>()) {
  hwloc_topology_t machine = hwloc_->topology.get();
  for (hwloc_obj_t pu = hwloc_get_obj_by_type(machine, HWLOC_OBJ_PU, 0); pu != nullptr;
       pu = pu->next_cousin) {
    if (hwloc_bitmap_intersects(pu->cpuset, hwloc_->mask.get()) != 0) {
      topology_.places.push_back(place_of(machine, pu));
    }
  }
  if (topology_.places.empty()) {
    throw InputError("The affinity mask holds none of the topology's processors. Unset HWLOC_THISSYSTEM.");
  }
}

Machine::~Machine() {
  if (caller_bound_) hwloc_set_cpubind(hwloc_->topology.get(), hwloc_->mask.get(), HWLOC_CPUBIND_THREAD);
}

int Machine::system_node(const Place& place) const {
  return static_cast<int>(
      hwloc_get_obj_by_type(hwloc_->topology.get(), HWLOC_OBJ_NUMANODE, place.numa_node)->os_index);
}

std::vector<int> Machine::system_nodes() const {
  std::vector<int> nodes;
  nodes.reserve(topology_.places.size());
  for (const Place& place : topology_.places) nodes.push_back(system_node(place));
  sort_unique(nodes);
  return nodes;
}

void Machine::bind(std::thread& thread, const Place& place) const {
  check_binding(
      hwloc_set_thread_cpubind(hwloc_->topology.get(), thread.native_handle(), hwloc_->cpuset(place), 0),
      place);
}

void Machine::bind_caller(const Place& place) {
  check_binding(hwloc_set_cpubind(hwloc_->topology.get(), hwloc_->cpuset(place), HWLOC_CPUBIND_THREAD),
                place);
  caller_bound_ = true;
}

}  // namespace starling::numa
