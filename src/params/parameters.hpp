#pragma once

#include <cstddef>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/vec3.hpp"
#include "params/keys.hpp"
#include "params/syntax.hpp"
#include "params/text.hpp"

namespace starling {

/// Values by Section:name.
using ParameterList = std::map<std::string, std::string>;

/// In the syntax of a parameter file.
std::string to_text(const ParameterList& list);

/// A number, a switch or a list of them, however it is spelt. Nothing, if it is none of these.
std::optional<std::vector<double>> numbers_in(std::string_view value);

/// The user's settings, kept as text until they are read. Keys are Section:name, in any letter case.
///
/// A key that is not set is read as the fallback that the caller has worked out, or else as its declared
/// default. With neither it is required. Every read is recorded, and makes its key known.
class Parameters {
 public:
  /// With `faults`, a key that is missing or has a bad value is added to them, and is read as its fallback
  /// or, for lack of one, as NaN, empty text or the first choice. Without, it is an InputError.
  Parameters(std::string_view text, std::string file_name, Faults* faults = nullptr,
             Strays strays = Strays::by_table);

  /// Those of another file, whose faults go to the same place.
  [[nodiscard]] Parameters sibling(std::string_view text, std::string file_name) const {
    return {text, std::move(file_name), faults_, Strays::refused};
  }

  /// Adds the setting, or replaces the one with its key.
  void set(Setting setting);

  /// The key then counts as not set, and its value is listed as unused.
  void withdraw(std::string_view key);

  /// Null if the key is not set. This is no read.
  [[nodiscard]] const Setting* given(std::string_view key) const;

  bool has(std::string_view key);
  [[nodiscard]] bool has_section(std::string_view section) const;

  /// For a section in which a key that is not declared may ask for missing physics, or be a slip.
  void refuse_undeclared_keys(std::string_view section, std::string_view reason) const;

  /// A `range` replaces the declared one.
  double real(std::string_view key, Limits range = {}, std::optional<double> fallback = {});
  float single(std::string_view key, Limits range = {}, std::optional<float> fallback = {});
  int integer(std::string_view key, Limits range = {});
  bool flag(std::string_view key);
  std::string text(std::string_view key, std::optional<std::string_view> fallback = {});

  Vec3d vector(std::string_view key);

  /// A list as long as the fallback.
  std::vector<double> reals(std::string_view key, std::vector<double> fallback);

  /// A list of 1 to `longest` numbers, which is required.
  std::vector<double> list(std::string_view key, std::size_t longest);

  /// The index of the value among `names`.
  std::size_t choice(std::string_view key, const std::vector<std::string_view>& names,
                     std::optional<std::string_view> fallback = {});

  /// Makes keys known that this run has no use for. A name that ends in * stands for all that begin so.
  void ignore(std::string_view section, std::initializer_list<std::string_view> names = {"*"});

  /// Makes all declared keys known.
  void expect_declared_keys();

  /// Throws an InputError that gives the key, its value and where it was set, then `reason`.
  [[noreturn]] void refuse(std::string_view key, std::string_view reason) const;

  [[nodiscard]] const ParameterList& used() const { return used_; }
  [[nodiscard]] ParameterList unused() const;

  /// One for each key that is not known, though its section is or a known key is spelt much like it, and one
  /// for each that was in no section.
  [[nodiscard]] Warnings unknown_keys() const;

 private:
  /// The value, unquoted. If it is required and not set, then its default, or else a fault.
  std::optional<std::string_view> find(std::string_view key, bool is_required);
  [[nodiscard]] std::optional<double> number(std::string_view key, std::string_view value,
                                             Limits range) const;
  [[nodiscard]] std::string fault_of(std::string_view key, std::string_view reason) const;
  void complain(const std::string& fault) const;
  [[nodiscard]] bool is_known(const std::string& lower_key) const;

  std::string file_name_;
  Faults* faults_;
  std::map<std::string, Setting> settings_;   ///< By key in lower case.
  std::map<std::string, std::string> known_;  ///< From lower case to the proper spelling.
  std::set<std::string> known_prefixes_;      ///< In lower case.
  ParameterList used_, withdrawn_;
  Warnings of_syntax_;
};

}  // namespace starling
