// `--lookup`: a hash join in which every row finds at most one partner. The table's columns are
// terms like any others, and it is read in just the forms that the query has asked of them.
#pragma once
#include "engine/run_scope.hpp"
#include "query/bind/input_scope.hpp"
#include "query/expr/cpu/lookup_table.hpp"
#include "twinfold/jobs/group.hpp"

namespace twinfold::detail {

struct opened_lookup {
  input_plan plan;
  std::string name;  ///< It stands before a point in the long name of each column.
  /// From all rows, since a look-up is small, and a wrong guess would go unseen.
  input_scope::type_finder find_type;
  std::shared_ptr<const std::string> piped;  ///< What a pipe held, to be read more than once.
};

/// Opens the table on each rank by itself. How its cells are spelled is as for `input`, unless it
/// says so. `scope` must last. Both throw usage_error and input_error.
opened_lookup open_lookup(const lookup& asked, const table_options& input, const run_scope& scope);
/// Tells the reader of the input which keys a look-up uses.
void add_lookup_keys(const lookup& asked, table_hints& hints);

class bound_lookup {
 public:
  /// Adds the table's columns to `rows`, which must last.
  bound_lookup(opened_lookup table, std::string_view on, input_scope& rows);
  bound_lookup(const bound_lookup&) = delete;

  /// For when the whole query has been bound. Returns the warnings of its reading.
  std::vector<std::string> load(const run_scope& scope);

  const std::string& name() const { return name_; }
  /// Each row's partner, or a missing value.
  expr::node_id partners() const { return partners_; }

 private:
  expr::node_id bind_keys(std::string_view on, input_scope& rows,
                          std::vector<std::size_t>& own_keys);
  expr::term gathered(const expr::term& own, const expr::term_builder& build);

  opened_lookup opened_;
  const input_plan& plan_ = opened_.plan;
  std::string name_;
  std::string markers_;
  cell_rules rules_;
  column_finder columns_{plan_, rules_};
  expr::program steps_{rules_};
  input_scope scope_{columns_, steps_, {}, opened_.find_type};
  std::vector<expr::node_id> kept_;  // The key comes first.
  expr::lookup_table table_;
  std::optional<memory_claim> held_;
  std::uint32_t table_place_ = 0;
  expr::node_id partners_ = 0;
};

}  // namespace twinfold::detail
