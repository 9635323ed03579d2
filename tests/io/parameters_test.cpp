#include "params/parameters.hpp"

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "refusal.hpp"

namespace starling::io {
namespace {

const Key size_key("Test:size", "2", "For these tests", {1, 9}, Restart::may_change);

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

Parameters parse(const std::string& text) { return {text, "p.yml"}; }
Parameters with_value(const std::string& value) { return parse("Run:\n  key: " + value + "\n"); }

TEST(ParameterSyntax, EverySpellingOfANumberGivesTheSameValue) {
  for (const char* text : {
           "Run:\n  key: 0.25\n",
           "\xEF\xBB\xBFRun:\r\n  key: 0.25\r\n",
           "Run:\r  key: .25",
           "Run:\t# note\n\tkey:\t\t2.5e-1\t# note: more\n",
           "%YAML 1.2\n---\nRun:\n\n# note\n  key:+25E-2\n...\n",
           "\"Run\" :\n  'key' : \"0.25\"\n",
           "  Run:\n    key: 1/4\n",
           "Empty: {}\nRUN:\n  Key: 0.25\n",
       }) {
    EXPECT_EQ(parse(text).real("Run:key"), 0.25) << text;
  }
}

TEST(ParameterSyntax, EverySpellingOfAListGivesTheSameValues) {
  for (const char* value :
       {"[1, -2, 3]", "1,-2,3", "[ 1., '-2', 3e0, ]", "[1,\n  -2, # y\n  3]", "\n  - 1\n  - -2\n  - 3"}) {
    EXPECT_THAT(with_value(value).reals("Run:key", {0, 0, 0}), ElementsAre(1, -2, 3)) << value;
  }
}

TEST(ParameterSyntax, QuotesProtectAHashOnlyAroundAValue) {
  EXPECT_EQ(with_value("'run #2' # note").text("Run:key"), "run #2");
  EXPECT_EQ(with_value("Bob's run # Bob's note").text("Run:key"), "Bob's run");
  EXPECT_EQ(with_value("a: b").text("Run:key"), "a: b");
}

TEST(ParameterSyntax, FaultsNameTheirLines) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"Run:\n  a: 1\n\n  A: 2\n", "Run:A is given twice, on lines 2 and 4"},
      {"Run:\n  a: 1\nRun:\n  b: 1\n", "Run is given twice, on lines 1 and 3"},
      {"Run:\n  a = 1\n", "p.yml, line 2: expected"},
      {"Run:\na: 1\n", "line 2: `a: 1` is in no section"},
      {"Run:\n  a: 1\ndelta_time: 1\n", "line 3: `delta_time: 1` is in no section"},
      {"  a: 1\nRun:\n  b: 1\nTest: 1\n", "`Test: 1` is in no section"},
      {"Test:\n  size: 1\nsize: 2\n", "Test:size is given twice"},
      {"Run:\n  inner:\n    a: 1\n", "line 2: Run:inner has no value"},
      {"Run:\n  a: null\n", "Run:a has no value"},
      {"Run:\n  a: &anchor name\n", "YAML anchor"},
      {"Run:\n  a: \"open\n  b: 1\n", "line 2: Run:a has a quote"},
      {"Run:\n  a: [1, 2\n  b: 1\n", "line 2: Run:a has a ["},
      {"Run:\n  a: " + std::string(5000, 'x'), "longer than 4096 bytes"},
  };
  for (const auto& fault : faults) EXPECT_THAT([&] { parse(fault.first); }, is_refused_with(fault.second));
}

TEST(Parameters, RefusesWhatIsNotOfTheTypeOrRange) {
  for (const char* value : {"0.1f", "1,5", "1 000", "nan", ".inf", "1e999", "1/0", "+-1", "0x10"}) {
    EXPECT_THAT([&] { with_value(value).real("Run:key"); }, is_refused_with("finite number")) << value;
  }
  EXPECT_THAT([] { with_value("0").real("Run:key", positive); },
              is_refused_with("p.yml, line 2: Run:key is 0. It must be above 0."));
  EXPECT_THAT([] { with_value("1e-60").single("Run:key"); }, is_refused_with("single precision"));
  EXPECT_THAT([] { with_value("2.5").integer("Run:key", {}); }, is_refused_with("whole number"));
  EXPECT_THAT([] { with_value("2").flag("Run:key"); }, is_refused_with("0 or 1"));
  EXPECT_THAT([] { with_value("1, 2").reals("Run:key", {0, 0, 0}); }, is_refused_with("3 numbers"));
  EXPECT_THAT([] { with_value("c").choice("Run:key", {"a", "b"}); }, is_refused_with("only: a, b"));
}

TEST(Parameters, SwitchesAndIntegersTakeYamlSpellings) {
  for (const char* on : {"1", "true", "Yes", "ON", "1.0"}) EXPECT_TRUE(with_value(on).flag("Run:key")) << on;
  for (const char* off : {"0", "False", "no", "off"}) EXPECT_FALSE(with_value(off).flag("Run:key")) << off;
  for (const char* ten : {"10", "010", "1e1", "10."}) EXPECT_EQ(with_value(ten).integer("Run:key", {}), 10);
}

TEST(Parameters, AnOverrideReplacesOrAdds) {
  Parameters parameters = with_value("1");
  parameters.set(parse_override("run:KEY:2"));
  parameters.set(parse_override("New:name:a:b"));
  EXPECT_EQ(parameters.real("Run:key"), 2);
  EXPECT_EQ(parameters.text("New:name"), "a:b");
  EXPECT_THAT([] { parse_override("Run:key=2"); }, is_refused_with("Section:name:value"));
}

TEST(Parameters, TheStandInForAFaultyIntegerIsInRange) {
  for (const std::string value : {"0/10", "2.5", "many"}) {
    Faults faults;
    Parameters parameters("Test:\n  size: " + value, "p.yml", &faults);
    EXPECT_EQ(parameters.integer(size_key), 2);
    EXPECT_FALSE(faults.empty());
  }
}

TEST(Key, GivesItsDefaultRangeRestartRuleAndManualEntry) {
  EXPECT_EQ(parse("").real(size_key), 2);
  EXPECT_THAT([] { parse("test:\n  SIZE: 10\n").real(size_key); }, is_refused_with("from 1 to 9"));
  EXPECT_EQ(restart_rule_of(size_key), Restart::may_change);
  EXPECT_THAT(key_reference(), HasSubstr("| `size` | `2` | from 1 to 9 | may change | For these tests |"));
}

TEST(Parameters, ListsWhatWasUsedWithDefaultsAndWhatWasNot) {
  Parameters parameters = parse("run:\n  ON: yes\n  name: 'a #1'\n  spare: 3\n");
  parameters.flag("Run:on");
  parameters.text("Run:name");
  parameters.single("Other:size", {}, 0.1F);
  EXPECT_EQ(to_text(parameters.used()), "Other:\n  size: 0.1\n\nRun:\n  name: \"a #1\"\n  on: 1\n");
  EXPECT_THAT(parameters.unused(), ElementsAre(Pair("run:spare", "3")));
}

TEST(Parameters, WarnsOfUnknownKeysButNotOfHintsOrForeignSections) {
  Parameters parameters =
      parse("SPH:\n  h_mxa: 1\n  hint_a: 1\n  quite_other: 1\nGravty:\n  eta: 1\nCooling:\n  rate: 1\n");
  parameters.has("SPH:h_max");
  parameters.has("Gravity:eta");
  parameters.ignore("SPH", {"hint_*"});
  EXPECT_THAT(parameters.unknown_keys(),
              ElementsAre(HasSubstr("Did you mean Gravity:eta?"), HasSubstr("Did you mean SPH:h_max?"),
                          "p.yml, line 4: SPH:quite_other is not a known key and has no effect."));
}

TEST(Parameters, AMissingKeyPointsToItsMisspelling) {
  EXPECT_THAT([] { parse("SPH:\n  CFL_conditon: 1\n").real("SPH:CFL_condition"); },
              is_refused_with("SPH:CFL_condition is required. The nearest one given is SPH:CFL_conditon."));
}

}  // namespace
}  // namespace starling::io
