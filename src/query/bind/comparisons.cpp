#include "query/bind/comparisons.hpp"

#include <algorithm>
#include <array>

#include "query/expr/apply.hpp"

namespace twinfold::expr {
namespace {

/// The form in which terms are compared with one another.
wanted_form compared_form(const term_builder& build, std::span<const term> terms,
                          bool is_ordering) {
  const auto any = [&](auto holds) { return std::ranges::any_of(terms, holds); };
  wanted_form form = build.common_type(terms, is_ordering ? purpose::ordering : purpose::equality)
                         .value_or(value_type::text);
  if (form.type == value_type::text && is_ordering)
    std::ranges::for_each(terms, &term::check_guess);
  if (any([](const term& each) {
        return each->is == term::certainty::literal && each->literal.empty();
      }))
    form.missing = missing_text::none;
  if (!has_date(form.type)) return form;
  if (std::ranges::all_of(terms.subspan(1), [](const term& each) { return each->is_bare_date; }) ||
      (terms.size() == 2 && terms[0]->is_bare_date)) {
    form = value_type::date;
    form.drops_time = true;
  } else if (any([](const term& each) { return each->is == term::certainty::guessed; })) {
    form = value_type::instant;  // Any later cell may have a time.
  }
  form.type = build.meeting_type(terms, form.type);
  return form;
}

/// Beside an interval, a length of time is in seconds.
node_id in_seconds(const term_builder& build, const term& length) {
  using unit = value_facts::unit;
  const unit counts = length->facts.counts;
  if (counts == unit::none || counts == unit::months)
    throw refusal{
        "only a difference of dates or times can be compared with an interval, of weeks or less",
        "Add the interval to a date, and compare the dates."};
  return build.add(op::multiply, {length.as(value_type::number),
                                  build.whole(counts == unit::days ? seconds_per_day : 1)});
}

/// `own`, which is one of `all`. A time written with no offset is in the zone of a typed column.
node_id as_compared(const term_builder& build, const term& own, std::span<const term> all,
                    wanted_form form) {
  value_facts facts;
  for (const term& each : all) facts = facts.joined(each->facts);
  const node_id plain = own.as(form);
  const std::optional<value> known = build.steps().constant_of(plain);
  const bool is_zero =
      known && (expr::is_missing(*known) || (has_units(*known) && known->units() == 0));
  if (facts.is_duration && own->facts.counts == value_facts::unit::none && !is_zero)
    throw refusal{
        "a duration is compared with a number that has no unit",
        "Write it like interval '5 seconds', or take epoch() of the duration for its seconds."};
  if (!known || form.type != value_type::instant || facts.zone.empty() ||
      build.steps().rules().zone.is_set())
    return plain;
  date_time time;
  const bool is_read = own->is == term::certainty::literal
                           ? read_date(own->literal, build.steps().rules().format(), time) ||
                                 read_date(own->literal, {}, time)
                           : own.natural(purpose::arithmetic) != value_type::instant &&
                                 has_units(*known) && to_date_time(*known, 1, time);
  if (!is_read || time.has_offset) return plain;
  const std::int64_t local = time.local_seconds();
  const auto zone = std::make_unique<zone_offsets>(facts.zone, facts.zones);
  return build.add(op::add, {plain, build.whole(utc_of(local, *zone) - local)});
}

/// An ordered category beside one of its values, as a test for the values that pass.
node_id compare_in_order(const term_builder& build, const term& left, const term& right,
                         unsigned accepted) {
  const bool is_reversed = !left->facts.order;
  const auto& [category, other] = is_reversed ? std::tie(right, left) : std::tie(left, right);
  if (other->is != term::certainty::literal)
    throw refusal{"an ordered category can be ordered only beside one of its values",
                  "Give that in single quotes, or cast the column with ::text."};
  const std::vector<std::string> order = category->facts.order();
  const std::size_t limit = place_among(order, other->literal);
  std::vector<node_id> passing;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const unsigned found = place == limit                   ? relation::equal
                           : (place < limit) != is_reversed ? relation::less
                                                            : relation::greater;
    if ((accepted & found) != 0) passing.push_back(build.text(order[place]));
  }
  const node_id text = category.as({value_type::text, missing_text::none});
  return passing.empty() ? build.add(op::compare, {text, text}, relation::less)
                         : build.steps().is_among(text, passing);
}

}  // namespace

node_id compare(const term_builder& build, const term& left, const term& right, unsigned accepted) {
  const bool is_ordering =
      ((accepted & relation::less) != 0) != ((accepted & relation::greater) != 0);
  if (left->is_interval || right->is_interval)
    return build.add(op::compare, {in_seconds(build, left), in_seconds(build, right)}, accepted);
  if (is_ordering && (left->facts.order || right->facts.order))
    return compare_in_order(build, left, right, accepted);
  const std::array terms{left, right};
  const wanted_form form = compared_form(build, terms, is_ordering);
  return build.add(op::compare,
                   {as_compared(build, left, terms, form), as_compared(build, right, terms, form)},
                   accepted);
}

node_id is_in(const term_builder& build, std::span<const term> terms) {
  const wanted_form form = compared_form(build, terms, false);
  const node_id tested = as_compared(build, terms[0], terms, form);
  std::vector<node_id> constants;
  std::vector<node_id> tests;
  for (const term& each : terms.subspan(1)) {
    const node_id listed = as_compared(build, each, std::array{terms[0], each}, form);
    const std::optional<value> known = build.steps().constant_of(listed);
    if (known && !expr::is_missing(*known))
      constants.push_back(listed);
    else
      tests.push_back(build.add(op::compare, {tested, listed}, relation::equal));
  }
  if (!constants.empty()) tests.push_back(build.steps().is_among(tested, constants));
  return build.join(op::either, tests);
}

}  // namespace twinfold::expr
