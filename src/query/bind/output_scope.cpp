#include "query/bind/output_scope.hpp"

#include <fmt/format.h>

#include "columns/cpu/integer_loops.hpp"
#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

using expr::node_id;
using expr::op;
using expr::purpose;
using expr::term;
using expr::value_type;

std::optional<aggregate_kind> kind_with_flag(std::string_view name) {
  using enum aggregate_kind;
  constexpr std::pair<std::string_view, aggregate_kind> kinds[] = {
      {"sum", sum},
      {"avg", mean},
      {"mean", mean},
      {"min", min},
      {"max", max},
      {"median", median},
      {"quantile", quantile},
      {"quantile_cont", quantile},
      {"var", variance},
      {"var_samp", variance},
      {"variance", variance},
      {"stddev", standard_deviation},
      {"stddev_samp", standard_deviation},
      {"first", first},
      {"last", last},
      {"count_distinct", count_distinct}};
  for (const auto& [spelled, kind] : kinds)
    if (spelled == name) return kind;
  return std::nullopt;
}

const std::string& written_out(const expr::syntax& argument, expr::syntax::kind wanted) {
  if (argument.is != wanted)
    argument.refuse("this argument is not written out", wanted == expr::syntax::kind::text
                                                            ? "Give text in single quotes."
                                                            : "Give a number from 0 to 1.");
  return argument.text;
}

expr::refusal unusable_after_grouping(const std::string& name) {
  return {fmt::format("{} cannot be used so after grouping", quote_for_message(name)),
          "Compute with it inside the aggregate, or in --let. For its parts, you can also give "
          "--timezone."};
}

/// What a part of a date looks like, as a key.
inferred_type content_of_part(const key_part& part) {
  using enum key_part::kind;
  if (part.taken == year || part.taken >= weekday) return {column_content::numbers};
  if (part.taken >= day) return {.holds = column_content::dates, .has_times = part.taken != day};
  return {column_content::text};
}

}  // namespace

output_scope::output_scope(const grouped_columns& grouped, result_shape& shape,
                           const std::string& zone)
    : binder(shape.steps), grouped_(grouped), rows_(grouped.rows), shape_(shape), zone_(zone) {
  for (std::size_t i = 0; i < grouped.keys.size(); ++i)
    output_terms_.emplace_back([=, this] { return grouped_term(i); });
}

void output_scope::add_output(const asked_aggregate& asked) {
  const std::size_t keys = grouped_.keys.size();
  std::optional<std::size_t> column = grouped_.columns.size();
  term computed;
  if (asked.expression) {
    column = (computed = bind(*asked.expression))->column;
  } else {
    grouped_.add(aggregates_.emplace_back(asked));
    if (asked.extremes != 0) shape_.lists.push_back(*column - keys);
  }
  output_terms_.emplace_back(
      [=, this] { return asked.expression ? computed : grouped_term(*column); });
  if (column >= keys) {
    shape_.columns.emplace_back(grouped_.columns[*column]).name = asked.name;
    shape_.outputs.push_back({*column - keys});
    return;
  }
  const value_type type = computed.type_for(
      computed->is == term::certainty::null ? purpose::arithmetic : purpose::showing);
  output_column& shown = shape_.columns.emplace_back(output_column{asked.name});
  set_computed_type(shown, type, computed->facts, zone_);
  shown.role = !shown.is_number             ? column_role::value
               : computed->is_count         ? column_role::count
               : computed->facts.is_rounded ? column_role::quotient
                                            : column_role::sum;
  shape_.outputs.push_back({std::nullopt, computed.as(type)});
}

term output_scope::key_term(std::size_t index, expr::column_access access) {
  const asked_key& key = grouped_.keys[index];
  if (!key.part.is_whole()) {
    access.guess = [content = content_of_part(key.part)] { return content; };
    return expr::column_term(access, build());
  }
  if (!column_finder::is_added(key.position)) {
    if (!rows_.columns().is_typed())
      access.guess = [=, this] { return rows_.content_of(key.position); };
    access.check_guess = [=, this] { rows_.check_guess(key.position); };
    return expr::column_term(access, build());
  }
  // It has been printed, and is read back.
  const term origin = rows_.term_at(key.position);
  access.order = {};
  const term printed = expr::column_term(access, build());
  return term({origin->is, [=](purpose asked_for) { return origin.natural(asked_for); },
               [=, this](expr::wanted_form form) {
                 value_type own = origin.type_for(purpose::showing);
                 if (own == value_type::instant && origin->facts.zone.empty())
                   own = value_type::timestamp;
                 if (own == value_type::instant && form.type != own && zone_.empty())
                   throw unusable_after_grouping(key.name);
                 return own == value_type::text || form.type == value_type::text
                            ? printed.as(form)
                            : build().convert(printed.as(own), own, form);
               },
               origin->facts});
}

term output_scope::grouped_term(std::size_t column) {
  const std::size_t keys = grouped_.keys.size();
  const output_column shown = grouped_.columns[column];
  if (is_in_total_ && column < keys)
    throw expr::refusal{"a key has no value within total()",
                        "Give it an aggregate, as in total(sum(v))."};
  const result_shape::step_input input{column, is_in_total_};
  const auto request = [=, this](column_form form) {
    if (shown.source.values.means == meaning::period ||
        shown.source.values.precision > wide_digits ||
        (form == column_form::local_time && zone_.empty()))
      throw unusable_after_grouping(shown.name);
    return find_or_append(shape_.inputs, input);
  };
  expr::column_access access{
      column, shown.source, request, [=](column_form form) {
        const column_type& type = shown.source.values;
        return column_input{
            request(type.zone.empty() || type.zone == "UTC" ? column_form::stored : form),
            type.has_date() ? type.units_per_day : 0, !type.zone.empty()};
      }};
  access.zones = rows_.columns().zones();
  term found;
  if (column < keys) {
    if (const asked_key& key = grouped_.keys[column]; key.part.is_whole())
      access.order = rows_.term_at(key.position)->facts.order;
    found = key_term(column, access);
  } else {
    const asked_aggregate& asked = aggregates_[column - keys];
    if (shown.is_number && !shown.source.values.is_number())
      access.described.values.stored = storage::exact_numbers;
    if (shown.role == column_role::count) access.described.values = column_type("l");
    if (shown.role == column_role::quotient && shown.is_number)
      access.described.values = column_type("g");
    if (shown.role == column_role::quantile && shown.is_number &&
        access.described.values.stored != storage::floats)
      access.described.values.stored = storage::exact_numbers;
    if (access.described.values.is_text() && !column_finder::is_added(asked.position) &&
        !asked.finds_mode && asked.declared != column_content::text && !rows_.columns().is_typed())
      access.guess = [this, position = asked.position] { return rows_.content_of(position); };
    if (takes_any_content(asked.kind) && !asked.declared)
      access.order = rows_.term_at(asked.position)->facts.order;
    found = expr::column_term(access, build());
  }
  term::body described = found.described();
  described.is_count = shown.role == column_role::count;
  if (is_in_total_) described.column.reset();
  return term(std::move(described));
}

term output_scope::aggregate(asked_aggregate asked) {
  asked.is_in_expression = true;
  const auto same = std::ranges::find_if(aggregates_, [&](const asked_aggregate& each) {
    return each.kind == asked.kind && each.position == asked.position &&
           each.declared == asked.declared && each.fraction.numerator == asked.fraction.numerator &&
           each.fraction.places == asked.fraction.places &&
           each.counts_numbers == asked.counts_numbers && each.finds_mode == asked.finds_mode &&
           each.separator == asked.separator;
  });
  const auto index = static_cast<std::size_t>(same - aggregates_.begin());
  if (same == aggregates_.end()) grouped_.add(aggregates_.emplace_back(std::move(asked)));
  return grouped_term(grouped_.keys.size() + index);
}

node_id output_scope::sum_of(node_id numbers) {
  if (!summed_.contains(numbers))
    summed_[numbers] = rows_.position_of(rows_.build().typed(numbers, value_type::number));
  return aggregate({aggregate_kind::sum, summed_[numbers], "sum"}).as(value_type::number);
}

term output_scope::bind_name(const expr::syntax& name) {
  std::vector<std::string> names;
  names.reserve(shape_.columns.size());
  for (const output_column& each : shape_.columns) names.push_back(each.name);
  auto found = std::ranges::find(names, name.text);
  if (found == names.end()) found = std::ranges::find(names, fold_name(name.text), fold_name);
  if (found == names.end())
    throw expr::refusal{
        quote_for_message(name.text) + " is no key and no earlier column of the output",
        rows_.columns().has_name(name.text)
            ? fmt::format("Put it in an aggregate, like max({}), or add it to --by.",
                          printable(name.text))
            : fmt::format("The nearest names are {}. Text needs single quotes.",
                          nearest_names(name.text, names, 8))};
  const auto index = static_cast<std::size_t>(found - names.begin());
  if (is_in_total_ && index >= grouped_.keys.size() &&
      !shape_.outputs[index - grouped_.keys.size()].aggregate)
    throw expr::refusal{"a computed column cannot be named within total()",
                        "Write its expression out."};
  return is_in_total_ && index >= grouped_.keys.size()
             ? grouped_term(grouped_.keys.size() +
                            *shape_.outputs[index - grouped_.keys.size()].aggregate)
             : output_terms_[index]();
}

std::optional<term> output_scope::bind_whole(const expr::syntax& written) {
  const auto key = std::ranges::find(grouped_.keys, written.canonical(), &asked_key::canonical);
  if (key == grouped_.keys.end() || written.names().empty()) return std::nullopt;
  return grouped_term(static_cast<std::size_t>(key - grouped_.keys.begin()));
}

term output_scope::bind_count(const expr::syntax& call, const std::vector<term>& values) {
  if (call.arguments.empty()) return aggregate({aggregate_kind::count, 0, "count"});
  const expr::term_builder& per_row = rows_.build();
  const node_id counted_rows = sum_of(per_row.negation(per_row.is_missing(values[0])));
  term::body count = build()
                         .typed(build().add(op::coalesce, {counted_rows, build().whole(0)}),
                                value_type::number, {0})
                         .described();
  count.is_count = true;
  return term(std::move(count));
}

// With n rows, n * sum(x * y) - sum(x) * sum(y) is n * (n - 1) times the covariance, exactly.
term output_scope::bind_covariance(bool is_correlation, const term& x, const term& y) {
  const expr::term_builder& per_row = rows_.build();
  const auto paired = [&](const term& own, const term& other) {
    return per_row.add(op::choose, {per_row.add(op::is_missing, {other.as(value_type::number)}),
                                    per_row.missing(), own.as(value_type::number)});
  };
  const node_id xs = paired(x, y);
  const node_id ys = paired(y, x);
  sum_of(xs);
  const node_id count = aggregate({.kind = aggregate_kind::sum,
                                   .position = summed_[xs],
                                   .name = "count",
                                   .counts_numbers = true})
                            .as(value_type::number);
  const auto product = [&](node_id a, node_id b) { return build().add(op::multiply, {a, b}); };
  const auto spread = [&](node_id a, node_id b) {
    return build().add(op::subtract, {product(count, sum_of(per_row.add(op::multiply, {a, b}))),
                                      product(sum_of(a), sum_of(b))});
  };
  const node_id made =
      is_correlation
          ? build().add(op::correlation, {spread(xs, ys), spread(xs, xs), spread(ys, ys)})
          : build().add(op::divide,
                        {spread(xs, ys),
                         product(count, build().add(op::subtract, {count, build().whole(1)}))});
  return build().typed(made, value_type::number, {.is_rounded = true});
}

// A value goes through the aggregate as text: any but a text as the digits of its number.
term output_scope::bind_from_text(const expr::syntax& call, const std::vector<term>& values) {
  const expr::term_builder& per_row = rows_.build();
  const bool joins = call.text == "string_agg";
  const value_type type = joins ? value_type::text : values[0].type_for(purpose::equality);
  const node_id own = values[0].as({type, expr::missing_text::markers});
  node_id text = type == value_type::text ? own : per_row.add(op::print, {own}, value_type::number);

  asked_aggregate asked{aggregate_kind::count_distinct, 0, call.text};
  asked.finds_mode = call.text == "mode";
  if (!asked.finds_mode) {
    const node_id rank =
        joins ? per_row.whole(0)
              : values[1].as({values[1].type_for(purpose::ordering), expr::missing_text::markers});
    text = per_row.add(op::rank_text, {rank, per_row.add(op::position, {}), text},
                       call.text == "arg_max" || call.text == "max_by");
  }
  const bool has_separator = call.arguments.size() - (call.has_filter ? 1 : 0) > 1;
  if (joins)
    asked.separator =
        has_separator ? written_out(call.arguments[1], expr::syntax::kind::text) : ",";
  if (!joins && !asked.finds_mode)
    asked = {.kind = aggregate_kind::min,
             .name = call.text,
             .declared = column_content::text,
             .is_ranked = true};
  asked.position = rows_.position_of(per_row.typed(text, value_type::text));

  node_id found = aggregate(asked).as(value_type::text);
  if (asked.is_ranked) found = build().add(op::ranked_text, {found});
  return build().typed(type == value_type::text ? found : build().add(op::parse_number, {found}),
                       type, values[0]->facts);
}

term output_scope::bind_aggregate(const expr::syntax& call) {
  const std::string& name = call.text;
  const std::size_t count = call.arguments.size() - (call.has_filter ? 1 : 0);
  const std::optional<aggregate_kind> flagged =
      name == "count" && call.is_distinct ? aggregate_kind::count_distinct : kind_with_flag(name);
  const bool takes_pair =
      name == "corr" || name == "covar_samp" || name.starts_with("arg_") || name.ends_with("_by");
  const std::size_t most =
      takes_pair || flagged == aggregate_kind::quantile || name == "string_agg" ? 2 : 1;
  expr::check_argument_count(name, count, name == "count" || name == "string_agg" ? most - 1 : most,
                             most);
  if ((call.is_distinct && name != "count") || (call.has_filter && name == "total"))
    throw expr::refusal{
        name + (call.is_distinct ? " cannot be of distinct values" : " cannot have a filter"),
        "Only count takes distinct, and a filter goes with the aggregate itself."};
  if (name == "total") {
    const bool was_in_total = std::exchange(is_in_total_, true);
    const term of_all = bind(call.arguments[0]);
    is_in_total_ = was_in_total;
    return of_all;
  }

  const expr::term_builder& per_row = rows_.build();
  std::vector<term> values;
  for (std::size_t i = 0; i < std::min<std::size_t>(count, takes_pair ? 2 : 1); ++i)
    values.push_back(rows_.term_at(rows_.position_of(call.arguments[i])).at(call.arguments[i]));
  if (values.empty()) values.push_back(per_row.typed(per_row.whole(1), value_type::number));
  if (call.has_filter)
    values[0] = per_row.only_if(rows_.bind_test(call.arguments.back()), values[0]).at(call);

  if (flagged) {
    asked_aggregate asked{
        *flagged,
        call.has_filter ? rows_.position_of(values[0]) : rows_.position_of(call.arguments[0]),
        name};
    if (flagged == aggregate_kind::quantile)
      asked.fraction = quantile_at(written_out(call.arguments[1], expr::syntax::kind::number));
    return aggregate(asked);
  }
  if (name == "count") return bind_count(call, values);
  return name == "corr" || name == "covar_samp"
             ? bind_covariance(name == "corr", values[0], values[1])
             : bind_from_text(call, values);
}

}  // namespace twinfold::detail
