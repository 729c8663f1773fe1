// Reads the text of `--where`, which is a plain condition where it can be, and else an expression.
#pragma once
#include <set>

#include "query/bind/conditions.hpp"

namespace twinfold::detail {

/// Tells the reader a column that `condition` is about.
void add_tested_column(std::string_view condition, table_hints& hints);

class where_binder {
 public:
  /// Both must last.
  where_binder(input_scope& scope, filter_plan& simple) : scope_(scope), simple_(simple) {}

  /// Returns whether it was read as an expression. Throws usage_error and input_error.
  bool add(std::string_view text);
  void add(const expr::syntax& condition);

  /// The flag for all that is no simple comparison, if there is any such.
  std::optional<expr::node_id> rest() const;

 private:
  void add(expr::node_id test);

  input_scope& scope_;
  filter_plan& simple_;
  std::set<expr::node_id> added_;
  std::vector<expr::node_id> rest_;
};

}  // namespace twinfold::detail
