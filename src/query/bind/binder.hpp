// Turns syntax into terms. Operators are in binder.cpp, and the functions of numbers and text, and
// those of time, each in a file of their own.
#pragma once
#include "query/bind/term.hpp"

namespace twinfold::expr {

/// Its scope says what names and aggregates mean.
class binder {
 public:
  explicit binder(program& steps) : build_(steps) {}
  binder(const binder&) = delete;
  virtual ~binder() = default;

  /// Throws usage_error, and input_error for an unknown column.
  term bind(const syntax& written);
  /// The same for a condition.
  node_id bind_test(const syntax& written);
  const term_builder& build() const { return build_; }

 protected:
  virtual term bind_name(const syntax& name) = 0;
  virtual term bind_aggregate(const syntax& call) = 0;
  /// For an expression that the scope has a value of already.
  virtual std::optional<term> bind_whole(const syntax& /*written*/) { return std::nullopt; }

 private:
  term bind_unplaced(const syntax& written);

  term_builder build_;
};

/// A call whose arguments have been bound.
struct bound_call {
  const term_builder& build;
  std::string_view name;
  std::vector<term> arguments;

  node_id number(std::size_t index) const { return arguments[index].as(value_type::number); }
  node_id text(std::size_t index) const { return arguments[index].as(value_type::text); }
  /// For an argument that must be text in quotes.
  const std::string& literal(std::size_t index) const;

  term whole_number(node_id made) const { return build.typed(made, value_type::number, {0}); }
  term flag(node_id made) const { return build.typed(made, value_type::flag); }
};

struct function {
  static constexpr std::size_t any_number = ~std::size_t{0};

  std::string_view names;  ///< Between spaces.
  std::size_t fewest_arguments;
  std::size_t most_arguments;
  term (*bind)(const bound_call&);
};

std::span<const function> plain_functions();
std::span<const function> time_functions();
bool is_aggregate(std::string_view name);
/// Throws refusal unless a call has such a number of arguments.
void check_argument_count(std::string_view name, std::size_t count, std::size_t fewest,
                          std::size_t most);

/// A sum or a difference in which a date, a time or an interval takes part; otherwise nothing.
std::optional<term> add_times(const term_builder& build, const term& left, const term& right,
                              bool subtracts);
term interval_of(const term_builder& build, const term& count, const std::string& unit);

}  // namespace twinfold::expr
