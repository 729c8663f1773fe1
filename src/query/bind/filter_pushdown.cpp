#include "query/bind/filter_pushdown.hpp"

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "query/bind/reading_rules.hpp"
#include "query/bind/where.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {
namespace {

bool fails(const row_filter& filter, const condition& asked, const column_view& column,
           std::size_t row) {
  return filter.judge(asked, column, row) == row_filter::verdict::fails;
}

bool may_pass_between(const row_filter& filter, const condition& asked,
                      const column_view& extremes) {
  using enum condition::test;
  const bool is_in_column_order = asked.kind == number ? !is_text(extremes.stored)
                                  : asked.kind == text ? is_text(extremes.stored)
                                                       : asked.units_per_day != 0;
  // A zone's clocks go back now and then.
  const bool is_moved =
      asked.kind >= day && filter.rules.zone.is_set() && !(asked.kind == instant && asked.is_utc);
  if (!is_in_column_order || is_moved) return true;
  condition one = asked;
  one.literal_count = 1;
  const auto may_be = [&](std::size_t extreme, unsigned relations) {
    one.accepted = static_cast<std::uint8_t>(relations);
    return !fails(filter, one, extremes, extreme);
  };
  const auto accepts = [&](unsigned relation) { return (asked.accepted & relation) != 0; };
  for (; one.first_literal < asked.first_literal + asked.literal_count; ++one.first_literal)
    if ((accepts(condition::less) && may_be(0, condition::less)) ||
        (accepts(condition::greater) && may_be(1, condition::greater)) ||
        (accepts(condition::equal) && may_be(0, condition::less | condition::equal) &&
         may_be(1, condition::greater | condition::equal)))
      return true;
  return false;
}

/// Whether a cell with that value fails, both as CSV's and as a typed column's.
bool rules_out(const row_filter& filter, const partition_value& value) {
  const std::string text = value.text + std::string(text_padding, '\0');
  const field_span span{0, static_cast<std::uint32_t>(value.text.size())};
  column_view cell = spanned_texts(&span, text);
  cell.missing_markers = filter.rules.markers();
  row_filter typed = filter;
  typed.rules.is_text_source = false;
  return std::ranges::any_of(filter.conditions, [&](const condition& asked) {
    return fails(filter, asked, cell, 0) &&
           fails(typed, asked, value.is_null ? column_view() : cell, 0);
  });
}

/// Tries conditions on the values that the folders give one column.
class partition_pruner {
 public:
  partition_pruner(const std::string& name, const file_list& all, const cell_rules& rules)
      : name_(name), rules_(rules) {
    folders_.all_columns = {name};
    folders_.select_listed(1);
    content_sample values;
    for (const source& file : all.files)
      if (const auto value = partition_of(file, name); value && !rules.is_marker(value->text))
        values.offer(value->text);
    content_ = infer_type(values, rules, {});
  }

  /// Where it has left files out, returns whether it read the condition as an expression.
  std::optional<bool> prune(const std::string& text, file_list& kept) const {
    column_finder columns(folders_, rules_);
    expr::program steps(rules_);
    input_scope scope(columns, steps, {{0, content_}});
    filter_plan simple;
    where_binder conditions(scope, simple);
    const auto is_own = [&](const std::string& name) { return columns.has_name(name); };
    const std::optional<expr::syntax> parsed = expr::try_parse("", text);
    bool is_expression = true;
    try {
      if (parsed && parsed->calls("and")) {
        for (const expr::syntax* each : parsed->conjuncts())
          if (std::ranges::all_of(each->names(), is_own)) conditions.add(*each);
      } else if (!is_digit(strip_spaces(text + " .")[0]) ||
                 is_digit(name_[0])) {  // A number would mean another column.
        is_expression = conditions.add(text);
      }
    } catch (const error&) {
      return std::nullopt;  // It is about other columns, or is reported once they are all known.
    }
    const auto is_ruled_out = [&](const source& file) {
      const std::optional<partition_value> value = partition_of(file, name_);
      return value && rules_out(simple.with(rules_, simple.size()), *value);
    };
    if (simple.size() == 0 || std::erase_if(kept.files, is_ruled_out) == 0) return std::nullopt;
    return is_expression;
  }

 private:
  std::string name_;
  cell_rules rules_;
  input_plan folders_{.sources = {}, .kind = record_kind::rows};
  inferred_type content_;
};

}  // namespace

bool may_pass(const row_filter& filter, std::size_t column, const column_bounds& bounds) {
  return std::ranges::all_of(filter.conditions, [&](const condition& asked) {
    if (asked.column != column) return true;
    if (bounds.may_have_nulls && !fails(filter, asked, column_view(), 0)) return true;
    if (!bounds.may_have_values) return false;
    if (asked.kind == condition::test::missing) return (asked.accepted & condition::less) != 0;
    return !bounds.extremes || may_pass_between(filter, asked, *bounds.extremes);
  });
}

pruned_files prune_partitions(const file_list& all, const group_options& options) {
  pruned_files pruned{all, {}};
  if (all.partitions.empty() || options.where.empty()) return pruned;
  const reading_rules rules(options, true);
  for (const partition_column& column : all.partitions) {
    const std::string& name = column.described.name;
    std::optional<partition_pruner> pruner;
    for (std::size_t i = 0; i < options.where.size(); ++i) {
      if (fold_case(options.where[i]).find(fold_name(name)) == std::string::npos) continue;
      if (!pruner) pruner.emplace(name, all, rules.view());
      if (const std::optional<bool> is_expression = pruner->prune(options.where[i], pruned.kept)) {
        pruned.tested.push_back(name);
        pruned.readings[i] = *is_expression;
      }
    }
  }
  if (pruned.kept.files.empty()) pruned.kept.files = {all.files[0]};
  return pruned;
}

}  // namespace twinfold::detail
