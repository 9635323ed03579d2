// The stars' births, ages and time-steps.
#include <cmath>
#include <limits>

#include "galaxies/parts.hpp"
#include "time/cosmology.hpp"

namespace starling::galaxies {
namespace {

KeySection describe_evolving_stars() {
  return {
      .unread = {"h_tolerance", "max_ghost_iterations", "max_volume_change"},
      .keys = {{"overwrite_birth_time", "0", "Give all stars of the initial conditions the next value"},
               {"birth_time", required, "That time or scale factor. With −1, they give nothing to the gas"},
               {"overwrite_birth_density", "0", "Likewise"},
               {"birth_density", required, "That density", non_negative},
               {"overwrite_birth_temperature", "0", "Likewise"},
               {"birth_temperature", required, "That temperature", non_negative},
               {"timestep_age_threshold_unlimited_Myr", "0",
                "Up to this age, the next keys limit a star's steps", non_negative},
               {"timestep_age_threshold_Myr", optional, "The age from which a star is old", non_negative},
               {"max_timestep_young_Myr", optional, "The longest step of a young star", positive},
               {"max_timestep_old_Myr", optional, "The longest step of an old one", positive}}};
}
const Section evolving_stars_section("Stars", describe_evolving_stars);

/// Completes a star of the initial conditions.
class FirstStars {
 public:
  FirstStars(const Context& context, const Chemistry& chemistry, const StarFields& stars)
      : chemistry_(chemistry), stars_(stars), cosmology_(context.run.cosmology) {
    const SectionKeys keys = context.section("Stars");
    for (const auto& [name, field] : {std::pair{"birth_time", stars.birth_date},
                                      {"birth_density", stars.birth_density},
                                      {"birth_temperature", stars.birth_temperature}}) {
      if (keys.flag(fmt::format("overwrite_{}", name))) overwritten_.emplace_back(field, keys.real(name));
    }
  }

  void complete(StellarRef& star) const {
    const Moment& moment = star.moment();
    const bool is_new = star.get(stars_.evolved_age) < 0;
    for (const auto& [field, value] : overwritten_) {
      if (is_new) star.set(field, value);
    }
    if (star.get(stars_.initial_mass) == 0) star.set(stars_.initial_mass, star.mass());
    if (star.get(chemistry_.smoothed_elements, hydrogen) == 0)
      std::copy_n(star.values(chemistry_.elements), HydroSettings::smoothed_count,
                  star.values_to_write(chemistry_.smoothed_elements));

    const double date = star.get(stars_.birth_date);
    if (cosmology_ ? date <= 0 : std::abs(date + 1) < 1e-6) return star.set(stars_.evolved_age, -1);
    if (cosmology_ && star.get(stars_.birth_time) == 0) {
      double time = moment.time;
      time::integrate(*cosmology_, std::log(date), std::log(moment.scale_factor / date),
                      [&](double /*a*/, double dt) { time -= dt; });
      star.set(stars_.birth_time, time);
    }
    if (is_new) star.set(stars_.evolved_age, std::max(moment.time - star.get(stars_.birth_time), 0.0));
  }

 private:
  Chemistry chemistry_;
  StarFields stars_;
  std::optional<CosmologySettings> cosmology_;
  std::vector<std::pair<FieldId, double>> overwritten_;
};

}  // namespace

StarFields add_star_fields(const Context& context) {
  const bool expands = context.run.cosmology.has_value();
  const auto add = [&](Field field) { return context.add_to(Type::star, std::move(field)); };
  const FieldId birth = add({.name = expands ? "BirthScaleFactors" : "BirthTimes",
                             .meaning = "When the star formed, or -1 for one that does not evolve",
                             .dimension = expands ? Dimension{} : dimensions::time,
                             .other_name = "StellarFormationTime",
                             .initial = -1,
                             .other_name_has_no_unit = true});
  return {
      .smoothing_length = context.plan.schema.add({.name = "SmoothingLengths",
                                                   .meaning = "Smoothing lengths over the gas",
                                                   .dimension = dimensions::length,
                                                   .a_exponent = 1,
                                                   .species = {false, false, true},
                                                   .stellar_type = Type::black_hole}),
      .initial_mass = add({.name = "InitialMasses",
                           .meaning = "Masses at birth",
                           .dimension = dimensions::mass,
                           .may_be_negative = false}),
      .birth_date = birth,
      .birth_time =
          expands ? add({.name = "BirthTimes", .meaning = "", .dimension = dimensions::time, .output = false})
                  : birth,
      .birth_density = add({.name = "BirthDensities",
                            .meaning = "Of the gas that formed the star",
                            .dimension = dimensions::density,
                            .may_be_negative = false}),
      .birth_temperature = add({.name = "BirthTemperatures",
                                .meaning = "Of the gas that formed the star",
                                .dimension = dimensions::temperature}),
      .evolved_age = add({.name = "EvolvedAges",
                          .meaning = "The age up to which the star has given its ejecta to the gas, or -1",
                          .dimension = dimensions::time,
                          .initial = -1})};
}

void add_stars(const Context& context, const Chemistry& chemistry, const StarFields& stars) {
  const SectionKeys keys = context.section("Stars");
  const double myr = 1e6 * context.scales.year, never = std::numeric_limits<double>::infinity();
  const double limited_until = myr * keys.real("timestep_age_threshold_unlimited_Myr"),
               old = myr * keys.real_or("timestep_age_threshold_Myr", never);
  const double young_step = myr * keys.real_or("max_timestep_young_Myr", never),
               old_step = myr * keys.real_or("max_timestep_old_Myr", never);

  engine::StellarLoop loop{.access = {.name = "stars", .writes = joined(chemistry.all(), stars.all())},
                           .type = Type::star,
                           .eta = static_cast<float>(keys.real_or("resolution_eta", context.run.hydro->eta)),
                           .smoothing_length = stars.smoothing_length,
                           .gas_value = chemistry.smoothed_metals};
  loop.is_due = [=, first = FirstStars(context, chemistry, stars),
                 gives = context.switches.feedback](StellarRef& star) {
    if (star.last_step() == 0) first.complete(star);
    if (star.get(stars.evolved_age) < 0) return false;
    const double age = star.moment().time - star.get(stars.birth_time);
    if (limited_until > 0 && age <= limited_until) star.limit_step(age > old ? old_step : young_step);
    if (!gives)
      star.set(stars.evolved_age, std::max(age, 0.0));  // Or a later run would owe the gas all its past.
    return gives && star.last_step() > 0;
  };
  if (context.switches.feedback) add_feedback(context, chemistry, stars, loop);
  context.plan.around(std::move(loop));
  add_luminosities(context, chemistry, stars);
}

}  // namespace starling::galaxies
