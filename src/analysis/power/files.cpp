#include "analysis/power/files.hpp"

#include <cmath>
#include <filesystem>
#include <regex>
#include <string>
#include <system_error>

#include "base/error.hpp"
#include "io/files/atomic_file.hpp"

namespace starling::power {
namespace {

constexpr std::string_view foldings = "foldings";
constexpr double parsec_in_cm = 3.08567758149e18;

/// Readers take the two numbers and the table by their line numbers.
std::string folding_text(const Spectrum& spectrum, std::size_t number, double redshift) {
  std::string text = fmt::format(
      "# Folding {}. Lengths are comoving, in internal units, and k is the middle of each shell.\n"
      "# Shot noise\n{:.9g}\n# Redshift\n{:.9g}\n# k   P(k), with the shot noise\n",
      number, spectrum.shot_noise, redshift);
  for (const Shell& shell : spectrum.foldings[number]) {
    text += fmt::format("{:.9g} {:.9g}\n", shell.middle_k, shell.power);
  }
  return text;
}

std::string unit_lines(const Units& units, int power) {
  const auto line = [&](double size, std::string_view name) {
    return fmt::format("#      Unit = {:e} {}**{}\n", std::pow(units.length / size, power), name, power);
  };
  return line(1, "cm") + line(parsec_in_cm, "pc") + line(1e6 * parsec_in_cm, "Mpc");
}

std::string combined_header(const Request& request, const Units& units) {
  const auto& [first, second] = request;
  std::string text = first == second ? fmt::format("# {} power spectrum\n", first.title)
                                     : fmt::format("# {}-{} cross-spectrum\n", first.title, second.title);
  text += std::string(54, '#') + "\n#\n";
  text += "# (0)  Redshift\n#      Unit = dimensionless\n";
  text += "# (1)  Comoving wave number k\n" + unit_lines(units, -1);
  text += "# (2)  Power, less the shot noise\n" + unit_lines(units, 3);
  text += "# (3)  Shot noise that was subtracted\n" + unit_lines(units, 3) + "#\n";
  text += fmt::format("# {:>13} {:>15} {:>15} {:>15}\n", "(0)", "(1)", "(2)", "(3)");
  text += fmt::format("# {:>13} {:>15} {:>15} {:>15}\n", "z", "k", "P(k)", "P_noise");
  return text;
}

}  // namespace

std::vector<std::filesystem::path> files_from(std::int64_t number) {
  const std::regex pattern(R"(power_[-a-zA-Z0-9]+_(\d{4,18})(_\d+)?\.txt)");
  std::vector<std::filesystem::path> files;
  std::error_code absent;
  const std::filesystem::path folder = run_folder;
  for (const std::filesystem::path& place : {folder, folder / foldings}) {
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(place, absent)) {
      const std::string name = file.filename();
      if (std::smatch parts; std::regex_match(name, parts, pattern) && std::stoll(parts[1]) >= number)
        files.push_back(file);
    }
  }
  return files;
}

void make_folders(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder / foldings, error);
  if (error)
    throw InputError("Cannot make the folder {}: {}.", (folder / foldings).string(), error.message());
}

void write_files(const Spectrum& spectrum, const Settings& settings, const Units& units, double redshift,
                 std::string_view label, const std::filesystem::path& folder) {
  const std::string stem = fmt::format("power_{}_{}", spectrum.request.name(), label);
  for (std::size_t number = 0; number < spectrum.foldings.size(); ++number) {
    io::publish_text(folder / foldings / fmt::format("{}_{}.txt", stem, number),
                     folding_text(spectrum, number, redshift));
  }

  std::string text = combined_header(spectrum.request, units);
  const std::vector<Shell> shells = combine(spectrum, settings);
  const double noisy_from = start_of_shot_noise(spectrum, shells);
  for (const Shell& shell : shells) {
    const double noise = shell.mean_k >= noisy_from ? spectrum.shot_noise : 0;
    text += fmt::format("{:15.8f} {:15.8e} {:15.8e} {:15.8e}\n", redshift,
                        settings.shift_centres ? shell.mean_k : shell.middle_k, shell.power - noise, noise);
  }
  io::publish_text(folder / (stem + ".txt"), text);
}

}  // namespace starling::power
