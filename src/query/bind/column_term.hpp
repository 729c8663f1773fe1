// A column of a batch as a term: one of the input's, or one that grouping has made.
#pragma once
#include "formats/column_source.hpp"
#include "query/bind/term.hpp"
#include "query/bind/type_inference.hpp"

namespace twinfold::expr {

struct column_access {
  std::size_t position;
  field described;
  /// Both give its place in the batches, as `column_finder` does.
  std::function<std::uint32_t(column_form)> request;
  std::function<column_input(column_form)> request_dates;
  /// Set for a column of text that may hold anything.
  std::function<inferred_type()> guess = {};
  std::function<void()> check_guess = {};
  /// These two are for `value_facts`.
  std::function<std::vector<std::string>()> order = {};
  zone_rules zones = {};
};

term column_term(const column_access& column, const term_builder& build);

}  // namespace twinfold::expr
