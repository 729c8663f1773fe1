// What the parts of the module `twinfold._core` share. The package's Python files are its only
// callers: they shape the arguments, and this calls the library with the GIL released.
#pragma once
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/interruption.hpp"
#include "twinfold/core/context.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/source.hpp"

namespace twinfold::python {

namespace nb = nanobind;

void bind_plans(nb::module_& module);
void bind_reports(nb::module_& module);
void bind_segments(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_tree_training(nb::module_& module);
void bind_trees(nb::module_& module);

/// Throws what a signal's handler raises.
void run_signal_handlers();

/// Calls `work` so that other Python threads go on, and Ctrl-C ends it.
auto without_gil(auto&& work) {
  const nb::gil_scoped_release released;
  const detail::interruption_scope interruptible(run_signal_handlers);
  return work();
}

/// Bytes that are not UTF-8 become escapes.
nb::str to_str(std::string_view text);
inline std::string_view view_of(const nb::bytes& data) { return {data.c_str(), data.size()}; }

/// From a path as bytes, or a tuple of contents and a name, which must outlive it.
source source_of(nb::handle given);

[[noreturn]] void throw_bad_option(const char* name, nb::handle value, const std::string& wanted);

/// Keyword arguments by name. One that is absent or None leaves its default.
class keywords {
 public:
  explicit keywords(nb::dict given) : given_(std::move(given)) {}

  template <class T>
  void read(const char* name, T& into) const {
    if (const nb::handle value = find(name); value && !nb::try_cast(value, into))
      throw_bad_option(name, value, wanted(into));
  }

  template <class T>
  T get(const char* name, T usual = {}) const {
    read(name, usual);
    return usual;
  }

  template <class T>
  using choices = std::initializer_list<std::pair<std::string_view, T>>;

  template <class T>
  void choose(const char* name, choices<T> among, auto& into) const {
    if (!find(name)) return;
    std::string names;
    for (const auto text = get<std::string>(name); const auto& [spelled, value] : among) {
      if (spelled == text) return void(into = value);
      names.append(names.empty() ? "one of " : ", ").append(spelled);
    }
    throw_bad_option(name, find(name), names);
  }

  /// Calls with the same options share one; see `kept_context`.
  context make_context(std::optional<int> home_gpu = {}) const;

 private:
  nb::handle find(const char* name) const;
  void read_size(const char* name, std::size_t& into) const;

  template <class T>
  static std::string wanted(const T& /*like*/) {
    if (std::is_same_v<T, bool>) return "True or False";
    if (std::is_integral_v<T>) return "a whole number that is in range and not negative";
    return std::is_floating_point_v<T> ? "a number" : "text";
  }
  template <class T>
  static std::string wanted(const std::optional<T>& /*like*/) {
    return wanted(T{});
  }
  template <class T>
  static std::string wanted(const std::vector<T>& /*like*/) {
    return wanted(T{}) + ", or a list of such";
  }

  nb::dict given_;
};

}  // namespace twinfold::python
