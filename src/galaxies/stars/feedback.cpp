// Stars return mass, elements, momentum and energy to the gas around them.
#include <cmath>

#include "galaxies/parts.hpp"
#include "galaxies/stars/population.hpp"
#include "galaxies/stars/supernovae.hpp"

namespace starling::galaxies {
namespace {

KeySection describe_feedback() {
  KeySection section{
      .note =
          "With `-b`: see [Stars](galaxies.md#stars). `SNII_yield_factor_Hydrogen`, and likewise for the "
          "other eight "
          "elements, multiply the net yields of massive stars. They are 1 by default.",
      .keys = {
          {"filename", required, "The folder of the tables of yields and lifetimes", {}, Restart::may_change},
          {"use_SNII_feedback", required, "Core-collapse supernovae heat the gas"},
          {"use_SNIa_feedback", required, "Those of type Ia do"},
          {"use_SNII_enrichment", required, "Massive stars return mass"},
          {"use_SNIa_enrichment", required, "Supernovae of type Ia do"},
          {"use_AGB_enrichment", required, "Giants do"},
          {"IMF_min_mass_Msun", required, "The lightest star", positive},
          {"IMF_max_mass_Msun", required, "The heaviest", positive},
          {"SNII_min_mass_Msun", required, "The lightest that explodes", positive},
          {"SNII_max_mass_Msun", required, "The heaviest", positive},
          {"SNIa_DTD", required, "The distribution of the delays of type Ia: `Exponential` or `PowerLaw`"},
          {"SNIa_DTD_delay_Gyr", required, "The shortest delay", {0, 13}},
          {"SNIa_DTD_exp_timescale_Gyr", required, "`Exponential`: the time-scale", positive},
          {"SNIa_DTD_exp_norm_p_Msun", required, "`Exponential`: their number for each solar mass", {0, 0.1}},
          {"SNIa_DTD_power_law_norm_p_Msun", required, "`PowerLaw`: their number in 13.6 Gyr", {0, 0.1}},
          {"SNIa_energy_erg", required, "The energy of one", non_negative},
          {"AGB_ejecta_velocity_km_p_s", required, "The speed of all ejecta", non_negative},
          {"stellar_evolution_age_cut_Gyr", required,
           "The age from which a star acts only in some of its steps", non_negative},
          {"stellar_evolution_sampling_rate", required, "It then acts in one of so many",
           Limits::at_least(1)}}};
  for (const std::string_view element : element_names)
    section.keys.push_back({fmt::format("SNII_yield_factor_{}", element), "1", "", non_negative});
  return section;
}
const Section feedback_section("EAGLEFeedback", describe_feedback);

enum Channel : std::uint8_t { core_collapse, type_ia, giants };
constexpr std::array channel_names{"SNII", "SNIa", "AGB"};

/// Of one star in one step. A letter has a share of it, and any heat of core-collapse supernovae.
struct Ejecta {
  Composition constituents{};
  std::array<double, channel_names.size()> masses{};
  double energy = 0;  ///< In the star's frame.
  Vec3d velocity{};
  double heat = 0;

  [[nodiscard]] double mass() const { return masses[core_collapse] + masses[type_ia] + masses[giants]; }

  void add(Channel channel, double factor, const Composition& returned) {
    for (std::size_t k = 0; k < returned.size(); ++k) constituents[k] += factor * returned[k];
    masses[channel] = factor * (returned[hydrogen] + returned[helium] + returned[metals]);
  }
};

/// For each solar mass, the supernovae of type Ia up to an age in Gyr, less some constant.
std::function<double(double)> read_delays(const SectionKeys& keys) {
  const double delay = keys.real("SNIa_DTD_delay_Gyr");
  if (keys.choice<bool>("SNIa_DTD", {"Exponential", "PowerLaw"})) {
    if (delay == 0) keys.refuse("SNIa_DTD_delay_Gyr", "The power law needs it above 0.");
    const double norm = keys.real("SNIa_DTD_power_law_norm_p_Msun") / std::log(13.6 / delay);
    return [=](double age) { return norm * std::log(std::max(age, delay)); };
  }
  const double norm = keys.real("SNIa_DTD_exp_norm_p_Msun"), scale = keys.real("SNIa_DTD_exp_timescale_Gyr");
  return [=](double age) { return -norm * std::exp(-std::max(age, delay) / scale); };
}

MassRange read_masses(const SectionKeys& keys, std::string_view of) {
  const std::string least = fmt::format("{}_min_mass_Msun", of), most = fmt::format("{}_max_mass_Msun", of);
  const MassRange range{keys.real(least), keys.real(most)};
  if (range.high <= range.low) keys.refuse(most, fmt::format("It must be above {}.", least));
  return range;
}

class Feedback {
 public:
  Feedback(const Context& context, const SectionKeys& keys, const Chemistry& chemistry,
           const StarFields& stars)
      : scales_(context.scales),
        chemistry_(chemistry),
        stars_(stars),
        supernovae_(keys, scales_),
        explodes_(keys.flag("use_SNII_feedback")),
        exploding_(read_masses(keys, "SNII")),
        imf_(read_masses(keys, "IMF")),
        type_ia_until_(read_delays(keys)),
        type_ia_energy_(keys.flag("use_SNIa_feedback") ? scales_.erg * keys.real("SNIa_energy_erg") : 0),
        wind_speed_(scales_.kilometre_per_second * keys.real("AGB_ejecta_velocity_km_p_s")),
        age_cut_(1e9 * scales_.year * keys.real("stellar_evolution_age_cut_Gyr")),
        sampling_rate_(keys.real("stellar_evolution_sampling_rate")) {
    for (std::size_t k = 0; k < channel_names.size(); ++k) {
      enriches_.at(k) = keys.flag(fmt::format("use_{}_enrichment", channel_names.at(k)));
      received_.at(k) = context.add(
          {.name = fmt::format("MassesFrom{}", channel_names.at(k)),
           .meaning = fmt::format("The mass that the gas has got from {} stars", channel_names.at(k)),
           .dimension = dimensions::mass,
           .species = context.baryons(),
           .on_split = OnSplit::half});
    }
    if (type_ia_energy_ > 0 && !enriches_[type_ia])
      keys.refuse("use_SNIa_feedback", "That needs use_SNIa_enrichment.");
    heated_ = context.add({.name = "HeatedBySNIIFeedback",
                           .meaning = "How often supernovae have heated the gas",
                           .is_integer = true,
                           .species = context.baryons(),
                           .stellar_type = Type::star});
    const auto add = [&](Field field) { return context.add_to(Type::star, std::move(field)); };
    fraction_ = add({.name = "FeedbackEnergyFractions",
                     .meaning = "The mean share of the supernovae's energy that was used, or -1",
                     .initial = -1});
    explosions_ = add({.name = "NumberOfFeedbackEvents",
                       .meaning = "The steps in which the star has had supernovae",
                       .is_integer = true});
    ejected_ = add({.name = "EjectedElementMasses",
                    .meaning = "What the star has given to the gas",
                    .dimension = dimensions::mass,
                    .form = Form::columns,
                    .column_names = element_names});
    skipped_ = add({.name = "SkippedSteps", .meaning = "", .output = false});

    Columns factors{}, ones{};
    ones.fill(1);
    for (std::size_t k = 0; k < factors.size(); ++k)
      factors.at(k) = keys.real(fmt::format("SNII_yield_factor_{}", element_names.at(k)));
    read_tables(keys, "filename", [&](const std::filesystem::path& folder) {
      lifetimes_.emplace(folder / "Lifetimes.hdf5");
      massive_yields_.emplace(folder / "SNII.hdf5", imf_, factors);
      giant_yields_.emplace(folder / "AGB.hdf5", imf_, ones);
      type_ia_yields_ = read_type_ia_yields(folder / "SNIa.hdf5");
    });
  }

  [[nodiscard]] std::vector<FieldId> fields() const {
    return joined({received_.begin(), received_.end()},
                  {heated_, fraction_, explosions_, ejected_, skipped_});
  }

  /// An old star acts seldom, and then for all the time since.
  bool is_due(StellarRef& star) const {
    const double evolved = star.get(stars_.evolved_age);
    if (age_of(star) <= evolved) return false;
    const double skipped = star.get(skipped_) + 1;
    const bool acts = evolved < age_cut_ || skipped >= sampling_rate_;
    star.set(skipped_, acts ? 0 : skipped);
    return acts;
  }

  /// A star with no gas around it keeps its ejecta until it has some.
  void give(StellarRef& star, std::span<const engine::Neighbour> gas, engine::Outbox& outbox) const {
    double weights = 0;
    for (const engine::Neighbour& one : gas) weights += one.weight / one.density;
    if (weights == 0) return;
    const double from = star.get(stars_.evolved_age);
    star.set(stars_.evolved_age, age_of(star));
    const double to = star.get(stars_.evolved_age), metallicity = star.get(chemistry_.smoothed_metals);
    const MassRange dying{lifetimes_->dying_mass(to / scales_.year, metallicity),
                          lifetimes_->dying_mass(from / scales_.year, metallicity)};

    Ejecta ejecta = evolve(star, from, to, dying);
    const std::optional<Supernovae::Heating> heating = explode(star, from, to, dying, gas);
    if (ejecta.mass() == 0 && !heating) return;
    if (ejecta.mass() > 0) star.set_mass(star.mass() - ejecta.mass());
    for (std::size_t k = 0; k < column_count; ++k) star.add(ejected_, ejecta.constituents[k], k);
    if (heating) ejecta.heat = heating->energy;
    outbox.pack(ejecta);
    for (std::size_t i = 0; i < gas.size(); ++i)
      outbox.post(gas[i].address, gas[i].weight / gas[i].density / weights,
                  heating && heating->receiver == i ? 1 : 0);
  }

  /// The ejecta hit the gas as in an inelastic collision, whose loss of kinetic energy is heat.
  void receive(GasRef& gas, std::span<const engine::Letter> letters) const {
    Ejecta all;
    double mass = gas.mass(), thermal = mass * gas.energy(), heatings = 0;
    Vec3d velocity = gas.velocity();
    for (const engine::Letter& letter : letters) {
      const auto ejecta = letter.open<Ejecta>();
      const double more = letter.share * ejecta.mass();
      const Vec3d relative = ejecta.velocity - velocity;
      thermal += letter.share * ejecta.energy + 0.5 * mass * more / (mass + more) * dot(relative, relative);
      mass += more;
      velocity += (more / mass) * relative;
      for (std::size_t k = 0; k < all.constituents.size(); ++k)
        all.constituents[k] += letter.share * ejecta.constituents[k];
      for (std::size_t k = 0; k < all.masses.size(); ++k) all.masses[k] += letter.share * ejecta.masses[k];
      all.heat += letter.strength * ejecta.heat;
      heatings += letter.strength;
    }
    chemistry_.mix_into(gas, all.mass(), all.constituents);
    for (std::size_t k = 0; k < all.masses.size(); ++k) gas.add(received_[k], all.masses[k]);
    gas.set_velocity(velocity);
    gas.set_energy(thermal / mass);
    if (heatings == 0) return;
    gas.blast(all.heat);
    gas.add(heated_, heatings);
  }

 private:
  [[nodiscard]] double age_of(const StellarRef& star) const {
    return star.moment().time - star.get(stars_.birth_time);
  }

  [[nodiscard]] Ejecta evolve(const StellarRef& star, double from, double to, const MassRange& dying) const {
    const double formed = star.get(stars_.initial_mass), gyr = 1e9 * scales_.year;
    const float* at_birth = star.values(chemistry_.smoothed_elements);
    Ejecta ejecta{.velocity = star.velocity()};
    if (enriches_[core_collapse])
      ejecta.add(core_collapse, formed, massive_yields_->ejecta(dying.within(exploding_), at_birth));
    if (enriches_[giants])
      ejecta.add(giants, formed, giant_yields_->ejecta(dying.within({0, exploding_.low}), at_birth));
    if (enriches_[type_ia]) {
      const double number = formed * (type_ia_until_(to / gyr) - type_ia_until_(from / gyr));
      ejecta.add(type_ia, number, type_ia_yields_);
      ejecta.energy = number / scales_.solar_mass * type_ia_energy_;
    }
    ejecta.energy += 0.5 * ejecta.mass() * wind_speed_ * wind_speed_;
    return ejecta;
  }

  std::optional<Supernovae::Heating> explode(StellarRef& star, double from, double to, const MassRange& dying,
                                             std::span<const engine::Neighbour> gas) const {
    const std::optional<double> delay = supernovae_.delay();
    if (!explodes_ || (delay && (from > *delay || to <= *delay))) return std::nullopt;
    const double number = imf_.number_in(delay ? exploding_ : dying.within(exploding_)) *
                          star.get(stars_.initial_mass) / scales_.solar_mass;
    if (number <= 0) return std::nullopt;
    const double fraction = supernovae_.energy_fraction(star.get(stars_.birth_density),
                                                        star.get(chemistry_.smoothed_metals), gas);
    const double earlier = star.get(explosions_);
    star.set(fraction_, (earlier * star.get(fraction_) + fraction) / (earlier + 1));
    star.set(explosions_, earlier + 1);
    return supernovae_.explode(star, fraction * number, gas);
  }

  Scales scales_;
  Chemistry chemistry_;
  StarFields stars_;
  Supernovae supernovae_;
  bool explodes_;
  MassRange exploding_;
  MassFunction imf_;
  std::function<double(double)> type_ia_until_;
  double type_ia_energy_, wind_speed_, age_cut_, sampling_rate_;
  std::array<bool, channel_names.size()> enriches_{};
  std::optional<Lifetimes> lifetimes_;
  std::optional<Yields> massive_yields_, giant_yields_;
  Composition type_ia_yields_{};
  std::array<FieldId, channel_names.size()> received_{};
  FieldId heated_{}, fraction_{}, explosions_{}, ejected_{}, skipped_{};
};

}  // namespace

void add_feedback(const Context& context, const Chemistry& chemistry, const StarFields& stars,
                  engine::StellarLoop& loop) {
  const SectionKeys keys = context.section("EAGLEFeedback");
  const bool has_kick = keys.real_or("SNII_delta_v_km_p_s", 0) != 0;
  if (has_kick && !keys.has("SNII_delta_T_K"))
    keys.refuse("SNII_delta_v_km_p_s",
                "That asks for kinetic feedback, which Starling does not have. For thermal feedback, remove "
                "it and give SNII_delta_T_K.");
  // SWIFT's template for thermal feedback has both keys.
  if (has_kick)
    context.warnings.emplace_back(
        "Feedback is thermal, as in EAGLE. EAGLEFeedback:SNII_delta_v_km_p_s has no effect.");
  const auto feedback = std::make_shared<const Feedback>(context, keys, chemistry, stars);
  loop.access.writes = joined(loop.access.writes, feedback->fields());
  loop.is_due = [=, is_alive = loop.is_due](StellarRef& star) {
    return is_alive(star) && feedback->is_due(star);
  };
  loop.act = [=](StellarRef& star, const engine::Surroundings& around, engine::Outbox& to_gas,
                 engine::Outbox& /*to_peers*/) { feedback->give(star, around.gas, to_gas); };
  loop.reach_gas = [=](GasRef& gas, std::span<const engine::Letter> letters, engine::Outbox& /*replies*/) {
    feedback->receive(gas, letters);
  };
  context.run.models["Feedback"] = "EAGLE (thermal)";
}

}  // namespace starling::galaxies
