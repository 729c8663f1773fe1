// The functions of dates and times, their sums and differences, and the casts to them.
#include <fmt/format.h>

#include "core/text.hpp"
#include "query/bind/binder.hpp"

namespace twinfold::expr {
namespace {

using time_unit = value_facts::unit;

/// A length of time: so many seconds, or else months.
struct period {
  std::string_view name;
  std::int64_t seconds = 0;
  std::int64_t months = 0;
};
constexpr period periods[] = {{"second", 1},
                              {"minute", 60},
                              {"hour", 3600},
                              {"day", seconds_per_day},
                              {"week", 7 * seconds_per_day},
                              {"month", 0, 1},
                              {"quarter", 0, 3},
                              {"year", 0, 12}};

const period& period_named(const std::string& written) {
  const std::string name = fold_case(written);
  for (const period& each : periods)
    if (name == each.name || name == std::string(each.name) + 's') return each;
  throw refusal{quote_for_message(written) + " is no unit of time",
                "Give second, minute, hour, day, week, month, quarter or year."};
}

node_id days_in(const term& time) {
  wanted_form form = value_type::date;
  form.drops_time = true;
  return time.as(form);
}

/// From the start of its day or of 1970, on its own clock.
node_id seconds_in(const term& time) {
  return time.as(time.type_for(purpose::arithmetic) == value_type::time ? value_type::time
                                                                        : value_type::timestamp);
}

node_id part_of_day(const term_builder& build, const term& time, date_part part) {
  return build.add(op::part_of_date, {days_in(time)}, part);
}

/// From the start of the year 0.
node_id months_in(const term_builder& build, const term& time) {
  const node_id years =
      build.add(op::multiply, {part_of_day(build, time, date_part::year), build.whole(12)});
  return build.add(
      op::add, {years, build.add(op::subtract,
                                 {part_of_day(build, time, date_part::month), build.whole(1)})});
}

term part_named(const bound_call& call, std::string_view name, const term& time) {
  using enum date_part;
  constexpr std::pair<std::string_view, date_part> parts[] = {{"year", year},
                                                              {"quarter", quarter},
                                                              {"month", month},
                                                              {"week", week},
                                                              {"day", day},
                                                              {"dayofmonth", day},
                                                              {"doy", day_of_year},
                                                              {"dayofyear", day_of_year},
                                                              {"isodow", iso_weekday},
                                                              {"isoyear", iso_year}};
  const term_builder& build = call.build;
  for (const auto& [its_name, part] : parts)
    if (name == its_name) return call.whole_number(part_of_day(build, time, part));
  if (name == "dayofweek" || name == "dow" || name == "weekday")
    return call.whole_number(build.modulo(part_of_day(build, time, iso_weekday), 7));
  if (name == "epoch") {
    const value_type own = time.type_for(purpose::arithmetic);
    if (time->facts.counts == time_unit::seconds || own == value_type::time)
      return build.typed(time.as(own), value_type::number);
    return build.typed(time.as(value_type::instant), value_type::number);
  }
  if (name != "hour" && name != "minute" && name != "second")
    throw refusal{
        "a date has no part " + quote_for_message(name),
        "Give year, quarter, month, week, day, dayofyear, dayofweek, isodow, isoyear, hour, "
        "minute, second or epoch."};
  const std::int64_t step = period_named(std::string(name)).seconds;
  return call.whole_number(
      build.modulo(build.steps_below(seconds_in(time), step), name == "hour" ? 24 : 60));
}

term bind_name_of_part(const bound_call& call) {
  const bool is_day = call.name == "dayname";
  const node_id names =
      call.build.text(is_day ? "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
                             : "January February March April May June July August September "
                               "October November December");
  const node_id number = part_of_day(call.build, call.arguments[0],
                                     is_day ? date_part::iso_weekday : date_part::month);
  return call.build.typed(call.build.add(op::split_part, {names, call.build.text(" "), number}),
                          value_type::text);
}

/// The start of the step that `time` is in: a date where the steps are whole days.
term start_of_step(const term_builder& build, const term& time, const period& step) {
  const auto below = [&](node_id number, std::int64_t size, std::int64_t origin) {
    const node_id from_origin = build.add(op::subtract, {number, build.whole(origin)});
    return build.add(op::add,
                     {build.multiple_below(from_origin, build.whole(size)), build.whole(origin)});
  };
  if (step.months != 0) {
    constexpr std::int64_t months_to_1970 = 1970 * 12, months_to_origin = 2000 * 12;
    const node_id months =
        build.add(op::subtract, {below(months_in(build, time), step.months, months_to_origin),
                                 build.whole(months_to_1970)});
    return build.typed(build.add(op::add_months, {build.whole(0), months}), value_type::date);
  }
  if (step.seconds % seconds_per_day == 0)
    return build.typed(
        below(days_in(time), step.seconds / seconds_per_day, origin_of_steps / seconds_per_day),
        value_type::date);
  return build.typed(below(time.as(value_type::timestamp), step.seconds, origin_of_steps),
                     value_type::timestamp);
}

term bind_time_bucket(const bound_call& call) {
  const term& width = call.arguments[0];
  const auto known =
      width->is_interval ? call.build.steps().constant_of(call.number(0)) : std::nullopt;
  std::int64_t count = 0;
  if (!known || !to_count(*known, count) || count <= 0)
    throw refusal{"time_bucket needs a width first",
                  "Give one of whole seconds or more, like interval 5 minute."};
  const time_unit unit = width->facts.counts;
  return start_of_step(call.build, call.arguments[1],
                       unit == time_unit::months ? period{"", 0, count} : period{"", count});
}

term bind_date_diff(const bound_call& call) {
  const term_builder& build = call.build;
  const period& unit = period_named(call.literal(0));
  const auto steps_in = [&](const term& time) {
    if (unit.months != 0) return build.steps_below(months_in(build, time), unit.months);
    if (unit.seconds >= seconds_per_day) return days_in(time);
    const bool is_clock = time.type_for(purpose::arithmetic) == value_type::time;
    return build.steps_below(time.as(is_clock ? value_type::time : value_type::instant),
                             unit.seconds);
  };
  const node_id steps =
      build.add(op::subtract, {steps_in(call.arguments[2]), steps_in(call.arguments[1])});
  return call.whole_number(
      unit.name == "week"
          ? build.add(op::divide_whole, {steps, build.whole(7)}, division_part::quotient)
          : steps);
}

/// It stays open between the clock's time and UTC, so that a cell's own offset still counts.
term either_timestamp(const term_builder& build, value_type own, value_facts facts,
                      const std::function<node_id(value_type)>& made) {
  return term({term::certainty::known, [=](purpose) { return own; },
               [=](wanted_form form) {
                 const value_type type =
                     form.type == value_type::instant ? form.type : value_type::timestamp;
                 return build.convert(made(type), type, form);
               },
               std::move(facts)});
}

term bind_timestamp_cast(const bound_call& call) {
  const term time = call.arguments[0];
  const bool is_local = time->is == term::certainty::known &&
                        time.natural(purpose::arithmetic) != value_type::instant &&
                        has_date(time.natural(purpose::arithmetic));
  return either_timestamp(call.build, is_local ? value_type::timestamp : value_type::instant,
                          time->facts, [time](value_type type) { return time.as(type); });
}

term moved_by(const term_builder& build, const term& time, value_type type, const term& length,
              bool subtracts) {
  const op does = subtracts ? op::subtract : op::add;
  const node_id amount = length.as(value_type::number);
  const time_unit unit = length->facts.counts;
  if (type == value_type::time && unit == time_unit::seconds)
    return build.typed(build.modulo(build.add(does, {time.as(type), amount}), seconds_per_day),
                       type);
  if (type == value_type::time || (type != value_type::date && unit == time_unit::none))
    throw refusal{fmt::format("that cannot be added to {}", describe(type)),
                  "Add an interval, like interval 90 minute."};
  const auto months_later = [=](node_id days) {
    return build.add(op::add_months, {days, build.add(does, {build.whole(0), amount})});
  };
  std::int64_t seconds = 0;
  const std::optional<value> known = build.steps().constant_of(amount);
  const bool has_whole_days = known && to_count(*known, seconds) && seconds % seconds_per_day == 0;
  if (type == value_type::date && (unit != time_unit::seconds || has_whole_days)) {
    if (unit == time_unit::months) return build.typed(months_later(time.as(type)), type);
    const node_id days =
        build.steps_below(amount, unit == time_unit::seconds ? seconds_per_day : 1);
    return build.typed(build.add(does, {time.as(type), days}), type);
  }
  return either_timestamp(
      build, std::max(type, value_type::timestamp), time->facts, [=](value_type wanted) {
        const node_id day = build.whole(seconds_per_day);
        const node_id moved =
            unit == time_unit::months
                ? build.add(op::subtract, {months_later(days_in(time)), days_in(time)})
                : build.add(does, {build.whole(0), amount});
        return build.add(
            op::add, {time.as(wanted),
                      unit == time_unit::seconds ? moved : build.add(op::multiply, {moved, day})});
      });
}

constexpr function time_table[] = {
    {"year quarter month week day dayofmonth dayofyear dayofweek weekday isodow isoyear hour "
     "minute second epoch",
     1, 1, [](const bound_call& call) { return part_named(call, call.name, call.arguments[0]); }},
    {"extract date_part datepart", 2, 2,
     [](const bound_call& call) {
       return part_named(call, fold_case(call.literal(0)), call.arguments[1]);
     }},
    {"dayname monthname", 1, 1, bind_name_of_part},
    {"date_trunc datetrunc", 2, 2,
     [](const bound_call& call) {
       return start_of_step(call.build, call.arguments[1], period_named(call.literal(0)));
     }},
    {"time_bucket", 2, 2, bind_time_bucket},
    {"date_diff datediff", 3, 3, bind_date_diff},
    {"to_timestamp", 1, 1,
     [](const bound_call& call) { return call.build.typed(call.number(0), value_type::instant); }},
    {"::date date", 1, 1,
     [](const bound_call& call) {
       return call.build.typed(days_in(call.arguments[0]), value_type::date);
     }},
    {"::timestamp ::datetime ::timestamptz", 1, 1, bind_timestamp_cast},
    {"::time", 1, 1,
     [](const bound_call& call) {
       const term& time = call.arguments[0];
       const value_type own =
           has_date(time.natural(purpose::arithmetic)) ? value_type::timestamp : value_type::time;
       return call.build.typed(call.build.convert(time.as(own), own, value_type::time),
                               value_type::time);
     }},
};

}  // namespace

std::span<const function> time_functions() { return time_table; }

term interval_of(const term_builder& build, const term& count, const std::string& unit) {
  const period& each = period_named(unit);
  const node_id length = build.add(
      op::multiply, {count.as(value_type::number), build.whole(each.seconds + each.months)});
  term::body made =
      build
          .typed(length, value_type::number,
                 {.counts = each.months != 0 ? time_unit::months : time_unit::seconds})
          .described();
  made.is_interval = true;
  return term(std::move(made));
}

std::optional<term> add_times(const term_builder& build, const term& left, const term& right,
                              bool subtracts) {
  const auto type_beside = [&](const term& each, const term& other) {
    const std::optional<value_type> own = each.natural(purpose::arithmetic);
    // Only a time goes with an interval, whatever it seems to be.
    const bool must_be_time = other->is_interval && each->facts.counts == time_unit::none;
    return must_be_time && !(own >= value_type::date) ? value_type::instant
                                                      : own.value_or(value_type::number);
  };
  const value_type first = type_beside(left, right);
  const value_type second = type_beside(right, left);
  if (first < value_type::date && second < value_type::date &&
      (left->is_interval || right->is_interval) && left->facts.counts != right->facts.counts)
    throw refusal{"these two lengths of time have different units",
                  "Add each to the date in turn."};
  if (first < value_type::date && second < value_type::date) return std::nullopt;

  const auto is_time = [](const term& each, value_type type) {
    return type >= value_type::date || type == value_type::text ||
           each->is == term::certainty::literal || !each.natural(purpose::arithmetic);
  };
  if (subtracts && is_time(left, first) && is_time(right, second)) {
    const std::array both{left, right};
    const value_type type =
        build.meeting_type(both, build.common_type(both, purpose::arithmetic).value());
    const bool is_days = type == value_type::date;
    return build.typed(build.add(op::subtract, {left.as(type), right.as(type)}), value_type::number,
                       {is_days ? std::optional(0) : std::nullopt, false,
                        is_days ? time_unit::days : time_unit::seconds});
  }
  if (first >= value_type::date) return moved_by(build, left, first, right, subtracts);
  return subtracts ? std::nullopt : std::optional(moved_by(build, right, second, left, false));
}

}  // namespace twinfold::expr
