// A module that uses all that a StepPlan offers, in ways that a test can check from snapshots.
#include "physics/modules/list.hpp"

namespace starling::modules {
namespace {

using engine::GasNeighbour;
using engine::GasRef;

const Key sending_key("Exercise:sending", "0", "The chance that an active particle writes to its neighbours");
const Key heating_key("Exercise:heating", "0", "The energy per mass in each message");
const Key converting_key("Exercise:converting", "0", "The chance that an active particle becomes a star");
const Key removing_key("Exercise:removing", "0", "The chance that an active particle is removed");
const Key halvings_key("Exercise:halvings", "0", "How often each particle is split");
const Key misuse_key("Exercise:misuse", "none", "Or an access that is not declared");

struct Greeting {
  double sender, receivers_label;
};

void add_exercise(Parameters& parameters, const Units& /*units*/, engine::StepPlan& plan) {
  const double sending = parameters.real(sending_key), heating = parameters.real(heating_key);
  const double converting = parameters.real(converting_key), removing = parameters.real(removing_key);
  const int halvings = parameters.integer(halvings_key);
  const std::string misuse = parameters.text(misuse_key);

  Schema& schema = plan.schema;
  const FieldId age =
      schema.add({.name = "Ages", .meaning = "The sum of all steps", .dimension = dimensions::time});
  const FieldId label = schema.add(
      {.name = "Labels", .meaning = "Any number", .species = {true, true}, .input = Input::if_present});
  const FieldId share = schema.add({.name = "Shares",
                                    .meaning = "Of a first particle",
                                    .species = {true, true},
                                    .initial = 1,
                                    .on_split = OnSplit::half});
  const FieldId greetings = schema.add({.name = "Greetings", .meaning = "Messages that had the right label"});
  const FieldId digest = schema.add({.name = "Digests", .meaning = "Of the senders, in their order"});

  plan.for_active({.name = "ageing", .writes = {age}}, [=](GasRef& gas) {
    gas.set(age, gas.get(age) + gas.dt());
    if (misuse == "read") gas.set(age, gas.get(label));
    if (misuse == "write") gas.set(label, 0);
    if (gas.random(0) < converting) gas.convert(Type::star);
    if (gas.random(1) < removing) gas.remove();
  });
  plan.scatter<Greeting>(
      {.name = "greeting", .reads = {label}, .writes = {greetings, digest}},
      [=](const GasRef& gas) { return gas.random() < sending; },
      [=](const GasRef& gas, const GasNeighbour& other) {
        return Greeting{static_cast<double>(gas.id()), other.get(misuse == "neighbour" ? digest : label)};
      },
      [=](GasRef& gas, const Greeting& greeting) {
        gas.set(greetings, gas.get(greetings) + (greeting.receivers_label == gas.get(label) ? 1 : 0));
        gas.set(digest, gas.get(digest) / 2 + greeting.sender);
        if (heating > 0) gas.set_energy(gas.energy() + heating);
      });
  if (halvings > 0)
    plan.split_if({.name = "halving", .reads = {share}},
                  [=](const GasRef& gas) { return gas.get(share) * (1 << halvings) > 1; });
}

}  // namespace

extern constexpr Module exercise{.section = "Exercise", .add = add_exercise};

}  // namespace starling::modules
