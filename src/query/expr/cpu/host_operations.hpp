// Every operation on one row's values, on the host: those that both devices have, the same on
// numbers of any length, and those that make new text.
#pragma once
#include <string>

#include "query/expr/apply.hpp"
#include "query/expr/program.hpp"

namespace twinfold::expr {

/// Below, at or above 0, for two numbers or two texts. Each long number has its own `digits`.
int compare_exactly(const value& a, const char* digits_of_a, const value& b,
                    const char* digits_of_b);

/// Why a step whose operands are no faults has given one. `first` is its first operand.
refusal explain_fault(const node& step, const value& fault, const cell_rules& rules,
                      const value& first);

/// For one thread.
class host_operations {
 public:
  /// No computed number reaches further from its point.
  static constexpr int farthest_digit = 8000;

  explicit host_operations(const program& steps) : program_(steps) {}

  /// It has the long numbers among operands and results, and the texts that were made.
  value_store& store() { return store_; }

  /// As `expr::apply`, and never unfinished. Throws input_error for too much text.
  TWINFOLD_DETAIL_INLINE value apply(const node& step, const value& a, const value& b,
                                     const value& c, char* print_space) {
    const value found =
        expr::apply(step, a, b, c, {program_.rules(), program_.constants().data()}, print_space);
    return found.scale != result_scale::unfinished ? found : finish(step, a, b, c);
  }

 private:
  value finish(const node& step, const value& a, const value& b, const value& c);
  value finish_arithmetic(const node& step, const value& a, const value& b, const value& c);
  value make_text(const node& step, bytes text, const value& b, const value& c);
  value apply_pattern(const node& step, bytes text, const value& b);
  value rank_text(const value& rank, bool is_reversed, const value& position, bytes text);
  value keep(const decimal& number);
  void check_room(std::size_t more_bytes) const;

  const program& program_;
  value_store store_;
  std::string made_;
};

}  // namespace twinfold::expr
