#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "module/gas_ref.hpp"

// How stars and black holes act on what is around them. None changes another particle. It posts a letter,
// which that particle's cell applies.
namespace starling::engine {

/// A particle, by the number of its cell and its place among that cell's species.
struct Address {
  std::uint32_t cell, index;

  friend auto operator<=>(const Address&, const Address&) = default;
};

/// A particle within a star's or a black hole's kernel, as it is before any letter of this step is applied.
/// Units are as for a ParticleRef.
struct Neighbour {
  Address address;
  std::uint64_t id;
  Vec3d offset;  ///< From the centre of the kernel.
  double distance;
  double weight;  ///< W, per physical volume.
  double mass, density;
  double value;  ///< Of the field that the loop names.
  bool is_gas;

  // Only in a loop that `meets_peers`.
  double energy = 0, entropy_floor = 0, potential = 0;
  Vec3d velocity{};
};

struct Surroundings {
  double support;  ///< Comoving.
  std::span<const Neighbour> gas;
  std::span<const Neighbour> peers;  ///< The others of its type.
};

/// What all of one sender's letters have in common.
struct Package {
  Address sender;
  std::uint64_t sender_id;
  std::uint32_t loop;
  std::array<std::byte, 192> contents;
};

/// Its two numbers mean what the module says.
struct Letter {
  const Package* package;
  float share, strength;

  template <class Contents>
  [[nodiscard]] Contents open() const {
    Contents contents;
    std::memcpy(&contents, package->contents.data(), sizeof contents);
    return contents;
  }
};

/// Letters on their way to particles of one species.
struct Mailbag {
  struct Envelope {
    Address to;
    std::uint32_t package;
    float share, strength;
  };

  std::vector<Package> packages;
  std::vector<Envelope> envelopes;
};

/// One particle's way into a Mailbag.
class Outbox {
 public:
  Outbox(Mailbag& bag, Address address, std::uint64_t id, std::uint32_t loop)
      : bag_(bag), address_(address), id_(id), loop_(loop) {}

  [[nodiscard]] Address own_address() const { return address_; }

  /// For the letters that are posted after this.
  template <class Contents>
  void pack(const Contents& contents) {
    static_assert(std::is_trivially_copyable_v<Contents> && sizeof(Contents) <= sizeof(Package::contents));
    bag_.packages.push_back({address_, id_, loop_, {}});
    std::memcpy(bag_.packages.back().contents.data(), &contents, sizeof contents);
  }

  void post(Address to, double share = 0, double strength = 0) {
    bag_.envelopes.push_back({to, static_cast<std::uint32_t>(bag_.packages.size() - 1),
                              static_cast<float>(share), static_cast<float>(strength)});
  }

 private:
  Mailbag& bag_;
  Address address_;
  std::uint64_t id_;
  std::uint32_t loop_;
};

/// The functions are in the order in which they act. A particle gets its letters by their senders' IDs.
struct StellarLoop {
  Access access;
  Type type;
  float eta;                 ///< The smoothing length over the separation of the gas.
  FieldId smoothing_length;  ///< The loop keeps it, as a start for the next search.
  FieldId gas_value;
  std::optional<FieldId> peer_value{};

  /// For each active particle of the type. Returns whether it is to act.
  std::function<bool(StellarRef&)> is_due{};
  std::function<void(StellarRef&, const Surroundings&, Outbox& to_gas, Outbox& to_peers)> act{};
  std::function<void(GasRef&, std::span<const Letter>, Outbox& replies)> reach_gas{};

  /// Once after reach_gas, and once after reach_peer.
  std::function<void(StellarRef&, std::span<const Letter>)> take_replies{};
  std::function<void(StellarRef&, std::span<const Letter>, Outbox& replies)> reach_peer{};

  [[nodiscard]] bool meets_peers() const { return peer_value.has_value(); }
};

}  // namespace starling::engine
