// The compiled expressions of one query: a graph of operations in which equal parts are one node,
// and parts with no column have been folded into constants.
#pragma once
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "query/expr/node.hpp"
#include "query/expr/value_store.hpp"

namespace re2 {
class RE2;
}

namespace twinfold::expr {

class lookup_table;

/// What is wrong with a part of an expression. Its binder adds the place.
struct refusal {
  std::string cause;
  std::string remedy;
};

/// Operands come before their users. Once it is whole, any thread may read it.
class program {
 public:
  static constexpr std::size_t most_nodes = 10'000, deepest = 1000;

  /// What follows from a node's operands.
  struct facts {
    std::uint32_t depth = 1;
    bool is_text = false;
    /// The one column that it depends on, where there is just one.
    std::optional<std::uint32_t> only_column = {};
    bool has_several_inputs = false;
    /// Whether it has work that no vector loop does, which pays to do once for each value.
    bool is_costly = false;
  };

  /// What `rules` views must last.
  explicit program(const cell_rules& rules) : rules_(rules) {}

  // These throw refusal.
  node_id add(const node& added);
  node_id add(op does, std::initializer_list<node_id> operands, std::int64_t parameter = 0);
  /// A text is copied, and a long number's digits are at `digits`.
  node_id constant(const value& any, const char* digits = nullptr);
  node_id constant(const decimal& number);
  /// Whether `tested` equals one of some constants, none of which is missing.
  node_id is_among(node_id tested, std::span<const node_id> listed);
  /// Its place, for a parameter.
  std::uint32_t add_pattern(const std::string& pattern, bool ignores_case, bool dot_takes_all);
  /// `table` must last.
  std::uint32_t add_table(const lookup_table& table);

  std::size_t size() const { return nodes_.size(); }
  const node& operator[](node_id id) const { return nodes_[id]; }
  const facts& facts_of(node_id id) const { return facts_[id]; }
  std::optional<value> constant_of(node_id id) const;
  /// The place of a column that it reads, or 0 if it reads none.
  std::uint32_t first_column_of(node_id id) const;

  const cell_rules& rules() const { return rules_; }
  std::span<const value> constants() const { return constants_; }
  const char* digits() const { return store_.digits(); }
  const re2::RE2& pattern(std::uint32_t place) const { return *patterns_[place]; }
  const lookup_table& table(std::uint32_t place) const { return *tables_[place]; }

 private:
  node_id append(const node& added);
  std::optional<node_id> fold(const node& step);
  facts facts_for(const node& added) const;

  cell_rules rules_;
  std::vector<node> nodes_;
  std::vector<facts> facts_;
  std::map<std::string, node_id> known_;
  std::vector<value> constants_;
  value_store store_;
  std::vector<std::shared_ptr<const re2::RE2>> patterns_;
  std::vector<const lookup_table*> tables_;
};

}  // namespace twinfold::expr
