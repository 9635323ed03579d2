#include "io/output_times.hpp"

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "refusal.hpp"

namespace starling::io {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

RunInfo run_over(double begin, double end) {
  RunInfo run;
  run.time = {.begin = begin, .end = end};
  return run;
}

/// Einstein and de Sitter's, with H_0 = 1 and c = 1: t = 2/3 a^(3/2), and the distance is 2 - 2 sqrt(a).
RunInfo expanding_run() {
  RunInfo run = run_over(0.01, 1);
  run.cosmology = {.hubble = 1, .cdm = 1};
  run.units.length = constants::light_speed.in_cgs;
  return run;
}

std::vector<double> all_of(OutputTimes times) {
  std::vector<double> all;
  for (; !times.done(); times.advance()) all.push_back(times.date());
  return all;
}

std::vector<double> regular(double begin, double end, double first, double delta) {
  return all_of(OutputTimes::regular(run_over(begin, end), first, delta));
}

OutputTimes listed(const std::string& text) {
  Warnings warnings;
  return OutputTimes::listed(run_over(0, 1), text, "list.txt", warnings);
}

TEST(RegularOutputs, AreTheStartTheMultiplesAndTheEnd) {
  EXPECT_THAT(regular(0, 1, 0, 0.375), ElementsAre(0, 0.375, 0.75, 1));
  EXPECT_THAT(regular(0, 1, 0.5, 0.25), ElementsAre(0, 0.5, 0.75, 1));
  EXPECT_THAT(regular(2, 3, 0, 0.75), ElementsAre(2, 2.25, 3));
  EXPECT_THAT(regular(-1, 1, 0, 5), ElementsAre(-1, 0, 1));
  EXPECT_THAT(regular(0, 1, 7, 1), ElementsAre(0, 1));
}

TEST(RegularOutputs, RoundingNeverDoublesTheFirstOrTheLast) {
  for (const double end : {0.05, 0.3, 1.2, 7e-9, 1e17}) {
    for (int parts = 1; parts <= 100; ++parts) {
      const std::vector<double> times = regular(0, end, end / parts, end / parts);
      ASSERT_EQ(times.size(), parts + 1) << end;
      EXPECT_EQ(times.back(), end);
    }
  }
  EXPECT_THAT(regular(0.3, 0.5, 0, 0.1), ElementsAre(0.3, 0.4, 0.5));
}

TEST(RegularOutputs, GrowByARatioWithCosmology) {
  EXPECT_THAT(all_of(OutputTimes::regular(expanding_run(), 0.125, 2)),
              ElementsAre(0.01, 0.125, 0.25, 0.5, 1));
  EXPECT_THAT(all_of(OutputTimes::regular(expanding_run(), 1e-4, 10)),
              Pointwise(DoubleNear(1e-15), {0.01, 0.1, 1.0}));
}

TEST(RegularOutputs, AnAbsurdNumberIsRefused) {
  Parameters parameters("Snapshots:\n  delta_time: 1e-30\n", "p.yml");
  Warnings warnings;
  EXPECT_THAT([&] { OutputTimes::read(parameters, "Snapshots", run_over(0, 1), warnings); },
              is_refused_with("10^9"));
}

TEST(OutputList, KeepsTheStartAndSkipsWhatIsOutsideWithAWarning) {
  Warnings warnings;
  const auto times =
      OutputTimes::listed(run_over(0, 1), "# Time\r\n0\r\n.5 # half\r\n\r\n1\r\n2", "list.txt", warnings);
  EXPECT_THAT(all_of(times), ElementsAre(0, 0.5, 1));
  EXPECT_EQ(times.label(), "0000");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("1 of 4")));
}

TEST(OutputList, EveryMeasureGivesTheSameScaleFactors) {
  for (const char* text : {"# Scale Factor\n0.001\n0.01\n0.25\n1\n2", "# Redshift\n999\n99\n3\n0\n-0.5",
                           "# Time\n0\n1e-5\n6.6666666667e-4\n0.08333333333\n0.66666666667\n5\n6",
                           "# Comoving Distance\n1.9\n1.8\n1\n0"}) {
    Warnings warnings;
    EXPECT_THAT(all_of(OutputTimes::listed(expanding_run(), text, "list.txt", warnings)),
                Pointwise(DoubleNear(1e-9), {0.01, 0.25, 1.0}))
        << text;
  }
}

TEST(OutputList, LabelsReplaceTheCounter) {
  OutputTimes times = listed("# Time, Select Output, Label\n0.1, Default, 7\n0.2, Small, 12\n");
  EXPECT_EQ(times.label(), "7");
  times.advance();
  EXPECT_EQ(times.label(), "12");
  EXPECT_EQ(times.selection(), "Small");
}

TEST(OutputList, TakesATitleEmptyRowsAndASpreadsheetsSeparators) {
  for (const char* text : {"My outputs\n# Time, Select Output\n0.1, Default\n,\n0.2, Small",
                           "# Run 7\n\n# TIME;Select Output\n0.1;Default\n;\n0.2;\" Small\"\n",
                           "# Time\tSelect Output\n0.1\tDefault\n\t\n0.2\tSmall\n",
                           "# Time, Select Output,,\n0.1, Default,\n#TODO\n0.2, Small, # why?\n"}) {
    OutputTimes times = listed(text);
    EXPECT_THAT(all_of(times), ElementsAre(0.1, 0.2)) << text;
    times.advance();
    EXPECT_EQ(times.selection(), "Small") << text;
  }
}

TEST(OutputList, FaultsNameTheirLines) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"0.1\n0.2\n", "line 1: an output list starts with `# Time`"},
      {"# Redshift\n2\n1\n", "need --cosmology"},
      {"# Time\n", "no rows"},
      {"# Time\n0.2\n0.1\n", "line 3: `0.1` is not later"},
      {"# Time\n0,5\n", "line 2: `0,5` does not have the header's 1 column"},
      {"# Time\n0.1\n#REF!\n", "line 3: `#REF!` has a spreadsheet's error"},
      {"# Time\n#N/A,\n0.1\n", "line 2: `#N/A,` has a spreadsheet's error"},
      {"# Time; Select Output\n0.1;\"#NAME?\"\n", "has a spreadsheet's error"},
      {"# Time\nsoon\n", "does not start with a number"},
      {"# Time, Select Output, Label\n0.1, Default, 1\n0.2, Default, 1\n", "label of its own"},
  };
  for (const auto& fault : faults) EXPECT_THAT([&] { listed(fault.first); }, is_refused_with(fault.second));
}

}  // namespace
}  // namespace starling::io
