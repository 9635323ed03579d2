#include "io/initial/labels.hpp"

#include <fmt/format.h>

#include <cmath>
#include <initializer_list>

namespace starling::io {
namespace {

using hdf5::Node;

constexpr std::string_view h_key = "InitialConditions:cleanup_h_factors",
                           velocity_key = "InitialConditions:cleanup_velocity_factors";

std::optional<double> first_of(const Node& dataset, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto value = dataset.number(name)) return value;
  }
  return std::nullopt;
}

void fill(Label& label, const Label& other) {
  if (!label.a && !label.h && (other.a || other.h)) label.dataset = other.dataset;
  for (const auto part : {&Label::a, &Label::h, &Label::to_cgs}) {
    if (!(label.*part)) label.*part = other.*part;
  }
}

constexpr std::array quantities{&Labels::length, &Labels::velocity, &Labels::mass, &Labels::energy};

struct Conventions {
  const InitialHeader& header;
  const InitialSettings& settings;
  const RunInfo& run;
  Faults& faults;

  [[nodiscard]] double first_a() const { return run.cosmology ? run.time.begin : 1; }
  [[nodiscard]] double run_h() const { return run.cosmology ? run.cosmology->h : 1; }

  /// `kept` is the power of a that the run's own values leave out.
  [[nodiscard]] double of_a(const Label& label, double kept = 0) const {
    return label.a ? std::pow(header.labelled_at.value_or(first_a()), *label.a - kept) : 1;
  }

  /// `in_gadget` is the power that the clean-up stands for.
  [[nodiscard]] double of_h(const Label& label, double in_gadget = 0) const {
    if (!label.h) return settings.cleans_h == true ? std::pow(run_h(), in_gadget) : 1;
    if (*label.h != 0 && !header.little_h && !run.cosmology) {
      faults.add(
          fmt::format("{} is labelled with h^{:g}, but the file has no HubbleParam. Add it, or set "
                      "InitialConditions:ignore_labels to 1.",
                      label.dataset, *label.h));
    }
    return std::pow(header.little_h.value_or(run_h()), *label.h);
  }

  /// The dataset's own unit over the header's.
  [[nodiscard]] double of_unit(const Label& label, const Dimension& dimension) const {
    if (!label.to_cgs) return 1;
    const double unit = header.units.to(cgs, dimension);
    if (!header.has_units) return *label.to_cgs / unit;
    if (std::abs(*label.to_cgs / unit - 1) > 1e-3) {
      faults.add(fmt::format(
          "{} is labelled with a unit of {:g} in CGS, but the file's units make that {:g}. Correct "
          "one, or set InitialConditions:ignore_labels to 1.",
          label.dataset, *label.to_cgs, unit));
    }
    return 1;
  }

  void check_clean_ups(const Label& length, const Label& velocity) const {
    const auto needless = [&](std::string_view key, const Label& label, std::string_view factor) {
      faults.add(
          fmt::format("{} is 1, but {} is labelled as having no {}. Set it to 0 or, if the labels are wrong, "
                      "InitialConditions:ignore_labels to 1.",
                      key, label.dataset, factor));
    };
    const auto idle = [&](std::string_view key) {
      faults.add(fmt::format("{} is 1, which needs --cosmology. Give that flag, or set the key to 0.", key));
    };
    if (settings.cleans_h == true) {
      if (length.h == 0 && !header.units_hold_h) needless(h_key, length, "factor of h");
      if (!length.h && !run.cosmology) idle(h_key);
    }
    if (settings.cleans_velocity == true) {
      if (velocity.a && *velocity.a != 0.5) needless(velocity_key, velocity, "factor of sqrt(a)");
      if (!velocity.a && !run.cosmology) idle(velocity_key);
    }

    const auto half_done = [&](std::string_view done, std::string_view other, std::string_view key) {
      faults.add(
          fmt::format("{} has {}, as in GADGET, but nothing says whether it has {} too. Set {} to 1 if it "
                      "has, or else to 0.",
                      settings.file.string(), done, other, key));
    };
    constexpr std::string_view with_h = "factors of h", with_root = "velocities over sqrt(a)";
    const bool has_h = length.h ? *length.h != 0 : settings.cleans_h == true;
    const bool has_root = velocity.a ? *velocity.a == 0.5 : settings.cleans_velocity == true;
    const bool says_nothing = !length.h && !velocity.a && !settings.cleans_h && !settings.cleans_velocity;
    if (says_nothing && run.cosmology && header.is_in_gadget_form) {
      faults.add(fmt::format(
          "{} has GADGET's header, but nothing says whether it has {} and {}. Set both {} and {}: "
          "to 1 if it has, or else to 0.",
          settings.file.string(), with_h, with_root, h_key, velocity_key));
    }
    if (has_h && !velocity.a && !settings.cleans_velocity && first_a() != 1)
      half_done(with_h, with_root, velocity_key);
    if (has_root && !length.h && !settings.cleans_h && run_h() != 1) half_done(with_root, with_h, h_key);
  }
};

}  // namespace

Label Label::of(const Node& dataset) {
  Label label{dataset.name(), first_of(dataset, {"a-scale exponent", "a_scaling", "aexp-scale-exponent"}),
              first_of(dataset, {"h-scale exponent", "h_scaling", "h-scale-exponent"}),
              first_of(dataset, {"to_cgs", "CGSConversionFactor"})};
  if (label.to_cgs <= 0) label.to_cgs.reset();

  // swiftsimio's Writer stores an exponent of 0 as 1. Its two conversion factors tell them apart.
  const auto plain = dataset.number("Conversion factor to CGS (not including cosmological corrections)");
  const auto physical =
      dataset.number("Conversion factor to physical CGS (including cosmological corrections)");
  if ((label.a == 1 && plain && plain == physical) || dataset.number("Value stored as physical") == 1)
    label.a = 0;
  return label;
}

Labels Labels::of(const Node& group) {
  const auto label = [&](const char* name) {
    return group.has(name) ? Label::of(group.open(name)) : Label{};
  };
  return {label("Coordinates"), label("Velocities"), label(masses_name(group)),
          label(group.has("InternalEnergy") ? "InternalEnergy" : "InternalEnergies")};
}

void Labels::complete(const Labels& other) {
  for (const auto quantity : quantities) fill(this->*quantity, other.*quantity);
}

void Labels::complete(const InitialHeader& header, const std::string& file) {
  if (header.is_swifts || header.is_comoving_gadget) {
    fill(length, {file, 1, header.is_swifts || header.units_hold_h ? 0 : -1, {}});
    fill(velocity, {file, header.is_swifts ? 0 : 0.5, 0, {}});
  }
  if (header.units_hold_h) fill(length, {file, {}, 0, {}});
  fill(mass, {length.dataset, {}, length.h, {}});  // MassTable has no label.
}

Factors factors_of(const Labels& labels, const InitialHeader& header, const InitialSettings& settings,
                   const RunInfo& run, const std::optional<Dimension>& entropy, Faults& faults) {
  const Conventions in{header, settings, run, faults};
  const auto& [length, velocity, mass, energy] = labels;
  in.check_clean_ups(length, velocity);

  // First in the header's units.
  Factors factors{in.of_h(length, -1) * in.of_unit(length, dimensions::length),
                  in.of_h(velocity) * in.of_unit(velocity, dimensions::velocity),
                  in.of_h(mass, -1) * in.of_unit(mass, dimensions::mass) * in.of_a(mass),
                  in.of_h(energy) * in.of_unit(energy, dimensions::specific_energy)};
  if (!energy.to_cgs) factors.energy *= std::pow(in.of_unit(velocity, dimensions::velocity), 2);
  factors.energy *=
      entropy ? std::pow(factors.mass, entropy->mass) * std::pow(factors.length, entropy->length - 2)
              : in.of_a(energy);
  factors.length *= in.of_a(length, run.cosmology ? 1 : 0);
  factors.velocity *=
      !velocity.a && settings.cleans_velocity == true ? std::sqrt(in.first_a()) : in.of_a(velocity);

  factors.length *= header.units.to(run.units, dimensions::length);
  factors.velocity *= header.units.to(run.units, dimensions::velocity);
  factors.mass *= header.units.to(run.units, dimensions::mass);
  factors.energy *= header.units.to(run.units, entropy.value_or(dimensions::specific_energy));
  return factors;
}

}  // namespace starling::io
