// Black holes grow below the resolution, and then take the mass that they lack from the gas and from each
// other. Each asks by letter, and gets what it is given in a reply, so that nothing is counted twice.
#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "galaxies/black_holes/heating.hpp"
#include "galaxies/black_holes/motion.hpp"
#include "galaxies/parts.hpp"

namespace starling::galaxies {
namespace {

using engine::Letter;
using engine::Outbox;

KeySection describe_black_holes() {
  return {.note = "With `-B`: see [Black holes](galaxies.md#black-holes).",
          .keys = {{"subgrid_seed_mass_Msun", required, "The subgrid mass of a new black hole", positive},
                   {"use_subgrid_mass_from_ics", "1",
                    "With 0, those of the initial conditions start with their dynamical mass"},
                   {"with_subgrid_mass_check", "1", "Refuse one of them that has no subgrid mass"},
                   {"use_nibbling", required, "Take a little from all neighbours, and not whole particles"},
                   {"min_gas_mass_for_nibbling_Msun", required,
                    "With that: the mass that a gas particle keeps", positive}}};
}
const Section black_holes_section("EAGLEAGN", describe_black_holes);

KeySection describe_hole_kernels() {
  return {.note = "With `-B`.",
          .unread = {"h_tolerance", "max_ghost_iterations", "max_volume_change"},
          .keys = {{"resolution_eta",
                    optional,
                    "For the black holes' smoothing lengths, in place of the gas's",
                    {0.8, 4}}}};
}
const Section hole_kernels_section("BlackHoles", describe_hole_kernels);

/// The sums that a black hole keeps. In a merger, all are added.
enum Sum : std::uint8_t {
  subgrid_mass,
  reservoir,
  accreted,
  radiated_mass,
  injected,
  seeds,
  swallows,
  sum_count
};

/// To the gas. A letter has its share of the mass, and its multiple of the heat.
struct Claim {
  double mass, heat;
};

/// What a gas particle or another black hole gives up.
struct Receipt {
  double mass = 0;
  Vec3d velocity{};
  Composition constituents{};
  std::array<double, sum_count> sums{};
  bool is_merger = false;
};

class BlackHoles {
 public:
  BlackHoles(const Context& context, const SectionKeys& keys, const Chemistry& chemistry,
             FieldId smoothing_length)
      : chemistry_(chemistry),
        smoothing_length_(smoothing_length),
        accretion_(keys, context.scales),
        heating_(keys, context.scales),
        motion_(keys, context.scales),
        light_speed_(context.scales.light_speed),
        seed_mass_(context.scales.solar_mass * keys.real("subgrid_seed_mass_Msun")) {
    if (keys.flag("use_nibbling"))
      least_gas_mass_ = context.scales.solar_mass * keys.real("min_gas_mass_for_nibbling_Msun");
    reads_subgrid_mass_ = keys.flag("use_subgrid_mass_from_ics");
    const bool needs_subgrid_mass = reads_subgrid_mass_ && keys.flag("with_subgrid_mass_check");
    const auto add = [&](Field field) {
      return fields_.emplace_back(context.add_to(Type::black_hole, std::move(field)));
    };
    const auto fault_of = [=](double mass) {
      return needs_subgrid_mass && mass <= 0
                 ? "It must be positive, unless EAGLEAGN:use_subgrid_mass_from_ics is 0."
                 : "";
    };
    sums_ = {fields_.emplace_back(
                 context.plan.schema.add({.name = "SubgridMasses",
                                          .meaning = "The masses below the resolution",
                                          .dimension = dimensions::mass,
                                          .physical = true,
                                          .species = {false, false, true},
                                          .input = needs_subgrid_mass ? Input::always : Input::if_present,
                                          .may_be_negative = false,
                                          .fault_of = fault_of,
                                          .stellar_type = Type::black_hole})),
             add({.name = "EnergyReservoirs",
                  .meaning = "The energy that has yet to heat the gas",
                  .dimension = dimensions::energy,
                  .other_name = "EnergyReservoir"}),
             add({.name = "TotalAccretedMasses",
                  .meaning = "The subgrid mass gained from gas",
                  .dimension = dimensions::mass}),
             add({.name = "RadiatedMasses",
                  .meaning = "The mass of gas that has become radiation",
                  .dimension = dimensions::mass}),
             add({.name = "AGNTotalInjectedEnergies",
                  .meaning = "The energy that has heated the gas",
                  .dimension = dimensions::energy}),
             add({.name = "CumulativeNumberOfSeeds",
                  .meaning = "The seeds that have merged into it",
                  .is_integer = true,
                  .initial = 1}),
             add({.name = "NumberOfSwallows",
                  .meaning = "The whole gas particles that they have taken",
                  .is_integer = true})};
    mergers_ = add({.name = "NumberOfMergers",
                    .meaning = "The black holes that it has taken in itself",
                    .is_integer = true});
    rate_ = add({.name = "AccretionRates",
                 .meaning = "Before the radiated share is taken off",
                 .dimension = dimensions::mass_rate});
    eddington_ =
        add({.name = "EddingtonFractions", .meaning = "The rate without its limit, over Eddington's"});
    density_ = add(
        {.name = "GasDensities", .meaning = "Of the gas in the kernel", .dimension = dimensions::density});
    sound_speed_ = add(
        {.name = "GasSoundSpeeds", .meaning = "Of the gas in the kernel", .dimension = dimensions::velocity});
    velocity_ = add({.name = "GasRelativeVelocities",
                     .meaning = "Of the gas in the kernel",
                     .dimension = dimensions::velocity,
                     .form = Form::vector});
    const bool expands = context.run.cosmology.has_value();
    birth_ = add({.name = expands ? "FormationScaleFactors" : "FormationTimes",
                  .meaning = "When it was seeded, or -1",
                  .dimension = expands ? Dimension{} : dimensions::time,
                  .initial = -1});
    heated_ = fields_.emplace_back(context.add({.name = "HeatedByAGNFeedback",
                                                .meaning = "How often black holes have heated the gas",
                                                .is_integer = true,
                                                .species = context.baryons(),
                                                .stellar_type = Type::star}));
  }

  [[nodiscard]] std::vector<FieldId> fields() const {
    return joined(joined(fields_, chemistry_.all()), {smoothing_length_});
  }
  [[nodiscard]] FieldId mass_field() const { return sums_[subgrid_mass]; }

  void seed(GasRef& gas) const {
    StellarRef hole = gas.become(Type::black_hole);
    hole.set(sums_[subgrid_mass], seed_mass_);
    hole.set(smoothing_length_, gas.smoothing_length());
    hole.set(birth_, gas.moment().date);
  }

  /// Only a black hole from a snapshot or an earlier timeline has seen gas.
  void complete(StellarRef& hole) const {
    if (hole.last_step() == 0 && !reads_subgrid_mass_ && hole.get(density_) == 0 && hole.get(birth_) < 0)
      hole.set(sums_[subgrid_mass], hole.mass());
  }

  void act(StellarRef& hole, const engine::Surroundings& around, Outbox& to_gas, Outbox& to_peers) const {
    const double mass = hole.get(sums_[subgrid_mass]), dynamical_mass = hole.mass();
    const AmbientGas ambient = accretion_.measure(hole, hole.get(smoothing_length_), around.gas);
    const double power = accrete(hole, ambient);
    const double heat =
        around.gas.empty() ? 0 : heating_.heat(hole.get(sums_[subgrid_mass]), ambient, around.gas.size());
    if (power > 0)
      hole.limit_step(
          heating_.longest_step(heat, ambient.mass / static_cast<double>(around.gas.size()), power));
    if (hole.last_step() == 0) return;

    if (ambient.density > 0)
      write_to_gas(hole, {std::max(hole.get(sums_[subgrid_mass]) - dynamical_mass, 0.0), heat}, ambient,
                   around.gas, to_gas);
    write_to_peers(hole, mass, around, to_peers);
    motion_.reposition(hole, hole.get(sums_[subgrid_mass]), ambient, around);
  }

  void reach_gas(GasRef& gas, std::span<const Letter> letters, Outbox& replies) const {
    // Of the black holes that would swallow it, that with the highest ID does.
    for (const Letter& letter : letters | std::views::reverse) {
      if (least_gas_mass_ || letter.share == 0) continue;
      Receipt receipt{gas.mass(), gas.velocity(), chemistry_.part_of(gas, gas.mass())};
      receipt.sums[swallows] = 1;
      replies.pack(receipt);
      replies.post(letter.package->sender);
      return gas.remove();
    }
    for (const Letter& letter : letters) {
      const auto claim = letter.open<Claim>();
      const double kept = 1 - accretion_.radiative_efficiency();
      const double taken =
          least_gas_mass_
              ? std::max(std::min(letter.share * claim.mass / kept, gas.mass() - *least_gas_mass_), 0.0)
              : 0;
      Receipt receipt{kept * taken, gas.velocity(), chemistry_.part_of(gas, kept * taken)};
      receipt.sums[radiated_mass] = (1 - kept) * taken;
      if (taken > 0) gas.set_mass(gas.mass() - taken);
      if (letter.strength > 0) {
        gas.blast(letter.strength * claim.heat);
        gas.add(heated_, 1);
        receipt.sums[injected] = gas.mass() * letter.strength * claim.heat;
        receipt.sums[reservoir] = -receipt.sums[injected];
      }
      replies.pack(receipt);
      replies.post(letter.package->sender);
    }
  }

  /// One that has a claim of its own has written to itself, and stays for this step.
  void reach_peer(StellarRef& hole, std::span<const Letter> letters, Outbox& replies) const {
    if (std::ranges::any_of(letters,
                            [&](const Letter& letter) { return letter.package->sender_id == hole.id(); }))
      return;
    const Letter& winner = *std::ranges::max_element(letters, {}, [](const Letter& letter) {
      return std::pair(letter.open<double>(), letter.package->sender_id);
    });
    Receipt receipt{hole.mass(), hole.velocity(), chemistry_.part_of(hole, hole.mass()), {}, true};
    for (std::size_t k = 0; k < sum_count; ++k) receipt.sums.at(k) = hole.get(sums_.at(k));
    replies.pack(receipt);
    replies.post(winner.package->sender);
    hole.remove();
  }

  void take(StellarRef& hole, std::span<const Letter> replies) const {
    Receipt all;
    Vec3d momentum = hole.mass() * hole.velocity();
    for (const Letter& reply : replies) {
      const auto receipt = reply.open<Receipt>();
      all.mass += receipt.mass;
      momentum += receipt.mass * receipt.velocity;
      for (std::size_t k = 0; k < all.constituents.size(); ++k)
        all.constituents.at(k) += receipt.constituents.at(k);
      for (std::size_t k = 0; k < sum_count; ++k) all.sums.at(k) += receipt.sums.at(k);
      if (receipt.is_merger) hole.add(mergers_, 1);
    }
    for (std::size_t k = 0; k < sum_count; ++k) hole.add(sums_.at(k), all.sums.at(k));
    if (all.mass == 0) return;
    hole.set_velocity(momentum * (1 / (hole.mass() + all.mass)));
    chemistry_.mix_into(hole, all.mass, all.constituents);
  }

 private:
  /// Returns the power that goes into the reservoir.
  double accrete(StellarRef& hole, const AmbientGas& ambient) const {
    const auto [rate, unlimited, eddington] = accretion_.rates(hole.get(sums_[subgrid_mass]), ambient);
    hole.set(rate_, rate);
    hole.set(eddington_, eddington > 0 ? std::min(unlimited / eddington, 1e30) : 0);
    hole.set(density_, ambient.density);
    hole.set(sound_speed_, ambient.sound_speed);
    for (int axis = 0; axis < 3; ++axis) hole.set(velocity_, ambient.velocity[axis], axis);

    const double dt = hole.last_step(), radiating = accretion_.radiative_efficiency() * rate;
    const double power = heating_.coupling() * radiating * light_speed_ * light_speed_;
    hole.add(sums_[subgrid_mass], (rate - radiating) * dt);
    hole.add(sums_[accreted], (rate - radiating) * dt);
    hole.add(sums_[reservoir], power * dt);
    // Until it nibbles, it lives on the mass of the gas particle that it was.
    if (least_gas_mass_ && hole.get(sums_[subgrid_mass]) < hole.mass()) {
      const double lost = std::min(radiating * dt, hole.mass() / 2);
      hole.set_mass(hole.mass() - lost);
      hole.add(sums_[radiated_mass], lost);
    }
    return power;
  }

  void write_to_gas(const StellarRef& hole, const Claim& claim, const AmbientGas& ambient,
                    std::span<const engine::Neighbour> gas, Outbox& outbox) const {
    const std::vector heats = heating_.spend(hole, hole.get(sums_[reservoir]), claim.heat, gas);
    for (bool has_packed = false; const engine::Neighbour& one : gas) {
      const double heat = heats[&one - gas.data()],
                   per_mass = claim.mass > 0 ? one.weight / ambient.density : 0;
      const bool is_swallowed = !least_gas_mass_ && draw_for_pair(hole, one, 1) < claim.mass * per_mass;
      const double share = least_gas_mass_ ? one.mass * per_mass : (is_swallowed ? 1 : 0);
      if (share == 0 && heat == 0) continue;
      if (!std::exchange(has_packed, true)) outbox.pack(claim);
      outbox.post(one.address, share, heat / claim.heat);
    }
  }

  void write_to_peers(const StellarRef& hole, double mass, const engine::Surroundings& around,
                      Outbox& outbox) const {
    for (bool has_packed = false; const engine::Neighbour& other : around.peers) {
      if (!motion_.absorbs(hole, mass, other, around.support)) continue;
      if (!std::exchange(has_packed, true)) {
        outbox.pack(mass);
        outbox.post(outbox.own_address());
      }
      outbox.post(other.address);
    }
  }

  Chemistry chemistry_;
  FieldId smoothing_length_;
  Accretion accretion_;
  AgnHeating heating_;
  HoleMotion motion_;
  double light_speed_, seed_mass_;
  std::optional<double> least_gas_mass_;  ///< If they nibble.
  bool reads_subgrid_mass_ = true;
  std::vector<FieldId> fields_;
  std::array<FieldId, sum_count> sums_{};
  FieldId mergers_{}, rate_{}, eddington_{}, density_{}, sound_speed_{}, velocity_{}, birth_{}, heated_{};
};

}  // namespace

void add_black_holes(const Context& context, const Chemistry& chemistry, FieldId smoothing_length) {
  const auto holes =
      std::make_shared<const BlackHoles>(context, context.section("EAGLEAGN"), chemistry, smoothing_length);
  const engine::Access access{.name = "black holes", .writes = holes->fields()};
  context.plan.seed_with(access, std::bind_front(&BlackHoles::seed, holes));
  context.plan.around({.access = access,
                       .type = Type::black_hole,
                       .eta = static_cast<float>(
                           context.section("BlackHoles").real_or("resolution_eta", context.run.hydro->eta)),
                       .smoothing_length = smoothing_length,
                       .gas_value = chemistry.smoothed_metals,
                       .peer_value = holes->mass_field(),
                       .is_due =
                           [holes](StellarRef& hole) {
                             holes->complete(hole);
                             return true;
                           },
                       .act = std::bind_front(&BlackHoles::act, holes),
                       .reach_gas = std::bind_front(&BlackHoles::reach_gas, holes),
                       .take_replies = std::bind_front(&BlackHoles::take, holes),
                       .reach_peer = std::bind_front(&BlackHoles::reach_peer, holes)});
  context.run.models["Black Holes"] = "EAGLE";
}

}  // namespace starling::galaxies
