// What the names in an expression over the input's rows mean: its columns, and those that `--let`
// and `--lookup` have added.
#pragma once
#include "query/bind/binder.hpp"
#include "query/bind/column_term.hpp"

namespace twinfold::detail {

class input_scope final : public expr::binder {
 public:
  using type_finder = std::function<inferred_type(const column_finder&, std::size_t position)>;

  /// `columns` and `steps` must last. What is `known` is neither guessed nor checked. Without
  /// `find_type`, the first rows give a column's type.
  input_scope(column_finder& columns, expr::program& steps, type_guesses known = {},
              type_finder find_type = {})
      : binder(steps),
        columns_(columns),
        guesses_(std::move(known)),
        checks_guesses_(guesses_.empty()),
        find_type_(std::move(find_type)) {}

  column_finder& columns() const { return columns_; }

  expr::term term_at(std::size_t position);
  /// Of the column that it just is, or else a new one.
  std::size_t position_of(const expr::term& computed);
  /// The same, and one position for all that are written alike.
  std::size_t position_of(const expr::syntax& written);
  /// Takes the argument of `--let`.
  void define(std::string_view text);

  /// From the first rows of a column of text, and otherwise from its type.
  inferred_type content_of(std::size_t position);
  void check_guess(std::size_t position);
  const type_guesses& guesses() const { return guesses_; }
  /// The positions whose guesses all rows are to confirm, before any filter.
  const std::vector<std::size_t>& checked() const { return checked_; }

  /// An ordered category's values, from the least.
  std::vector<std::string> order_of(std::size_t position) const;

 private:
  expr::term bind_name(const expr::syntax& name) override;
  expr::term bind_aggregate(const expr::syntax& call) override;

  column_finder& columns_;
  std::vector<expr::term> added_;
  std::map<std::string, std::size_t> written_;
  type_guesses guesses_;
  bool checks_guesses_;
  type_finder find_type_;
  std::vector<std::size_t> checked_;
};

/// Whether a text that is no known column's name is more likely one than an expression.
bool looks_like_field(std::string_view text);

}  // namespace twinfold::detail
