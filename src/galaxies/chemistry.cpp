#include "galaxies/chemistry.hpp"

#include <cmath>

namespace starling::galaxies {
namespace {

KeySection describe_chemistry() {
  KeySection section{
      .note =
          "See [Chemistry](galaxies.md#chemistry). `init_abundance_Hydrogen`, and likewise for the other "
          "eight elements, give their mass fractions. They are required with the key below.",
      .keys = {{"init_abundance_metal",
                "-1",
                "The mass fraction of all metals at the start; −1 is not set",
                {-1, 1}}}};
  for (const std::string_view element : element_names)
    section.keys.push_back({fmt::format("init_abundance_{}", element), required, "", {0, 1}});
  return section;
}
const Section chemistry_section("EAGLEChemistry", describe_chemistry);

}  // namespace

Chemistry add_chemistry(const Context& context) {
  const SectionKeys keys = context.section("EAGLEChemistry");
  const double metallicity = keys.real("init_abundance_metal");
  const bool is_given = metallicity >= 0;
  Columns initial{context.scales.hydrogen_fraction, 1 - context.scales.hydrogen_fraction};
  for (std::size_t k = 0; is_given && k < initial.size(); ++k)
    initial.at(k) = keys.real(fmt::format("init_abundance_{}", element_names.at(k)));
  if (is_given &&
      (initial[hydrogen] == 0 || std::abs(initial[hydrogen] + initial[helium] + metallicity - 1) > 0.02))
    keys.refuse("init_abundance_metal",
                "There must be hydrogen, and with it and helium the metals must add up to 1.");

  const auto fault_of = [](double fraction) {
    return fraction >= 0 && fraction <= 1 ? "" : "A mass fraction lies between 0 and 1.";
  };
  const auto species = context.baryons();
  // A snapshot keeps its own fractions, unless the run starts afresh.
  const auto add_own = [&, is_read = !is_given ||
                                     !context.parameters.flag("InitialConditions:fresh_start")](Field field) {
    field.physical = true;
    field.input = is_read ? Input::if_present : Input::none;
    return context.plan.schema.add(std::move(field));
  };
  const Chemistry chemistry{add_own({.name = "ElementMassFractions",
                                     .meaning = "Mass fractions of the elements",
                                     .species = species,
                                     .other_name = is_given ? "" : "ElementAbundance",
                                     .fault_of = fault_of,
                                     .form = Form::columns,
                                     .column_names = element_names,
                                     .initial_columns = initial}),
                            add_own({.name = "MetalMassFractions",
                                     .meaning = "Mass fractions of all elements beyond helium",
                                     .species = species,
                                     .other_name = is_given ? "" : "Metallicity",
                                     .fault_of = fault_of,
                                     .initial = is_given ? static_cast<float>(metallicity) : 0}),
                            context.add({.name = "SmoothedElementMassFractions",
                                         .meaning = "Their means over the kernel; of a star, at its birth",
                                         .species = species,
                                         .fault_of = fault_of,
                                         .form = Form::columns,
                                         .column_names = element_names,
                                         .stellar_type = Type::star}),
                            context.add({.name = "SmoothedMetalMassFractions",
                                         .meaning = "Their means over the kernel; of a star, at its birth",
                                         .species = species,
                                         .fault_of = fault_of,
                                         .stellar_type = Type::star})};
  const auto place_of = [&](FieldId field) { return context.plan.schema[field].place[GasParticle::species]; };
  context.run.hydro->smoothing = {place_of(chemistry.elements), place_of(chemistry.smoothed_elements)};
  context.run.models["Chemistry"] = "EAGLE";
  return chemistry;
}

}  // namespace starling::galaxies
