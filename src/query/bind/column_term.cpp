#include "query/bind/column_term.hpp"

namespace twinfold::expr {
namespace {

std::optional<value_type> type_from(const inferred_type& guess, purpose asked_for) {
  using enum column_content;
  if (guess.holds == nothing) return std::nullopt;
  const bool is_mixed = guess.has_text || guess.holds == other_dates ||
                        (guess.holds == numbers && guess.has_padded_numbers);
  if (guess.holds == text || (is_mixed && asked_for == purpose::equality)) return value_type::text;
  if (guess.holds == numbers) return value_type::number;
  if (guess.holds == clocks) return value_type::time;
  return guess.has_times || guess.holds == other_dates ? value_type::instant : value_type::date;
}

class column_nodes {
 public:
  column_nodes(column_access column, const term_builder& build)
      : column_(std::move(column)), build_(build) {}

  node_id numbers(int power_of_ten = 0) const {
    return leaf(op::number_column, power_of_ten, {column_.request(column_form::number)});
  }
  node_id texts(missing_text missing) const {
    return leaf(op::text_column, static_cast<std::int64_t>(missing),
                {column_.request(column_form::text)});
  }
  node_id times(wanted_form form) const {
    column_input input = column_.request_dates(
        form.type == value_type::instant ? column_form::stored : column_form::local_time);
    input.is_clock = form.type == value_type::time;
    return leaf(op::time_column, time_parameter(form), input);
  }

  node_id from_untyped(wanted_form form) const {
    if (form.type >= value_type::date) return times(form);
    if (form.type == value_type::number) return numbers();
    return build_.convert(texts(form.missing), value_type::text, form);
  }

 private:
  node_id leaf(op does, std::int64_t parameter, const column_input& input) const {
    return build_.steps().add({does, 0, {}, parameter, input});
  }

  column_access column_;
  term_builder build_;
};

}  // namespace

term column_term(const column_access& column, const term_builder& build) {
  const column_nodes read(column, build);
  const column_type& type = column.described.values;
  term::body made{.natural = {}, .settle = {}, .column = column.position};
  if (column.guess) {
    made.is = term::certainty::guessed;
    made.natural = [guess = column.guess](purpose asked_for) {
      return asked_for == purpose::showing ? value_type::text : type_from(guess(), asked_for);
    };
    made.settle = [read](wanted_form form) { return read.from_untyped(form); };
    made.check_guess = column.check_guess;
    return term(std::move(made));
  }
  if (type.stored == storage::nulls) return build.null();

  const auto read_as = [&](value_type own, const auto& read_own) {
    made.natural = [own](purpose) { return own; };
    made.settle = [=](wanted_form form) { return build.convert(read_own(), own, form); };
  };
  if (type.is_text() || type.means == meaning::period) {
    read_as(value_type::text, [read] { return read.texts(missing_text::none); });
    if (column.described.holds_numbers)
      made.natural = [](purpose asked_for) {
        return asked_for <= purpose::equality ? value_type::text : value_type::number;
      };
  } else if (type.has_date()) {
    const value_type own = type.means == meaning::date ? value_type::date
                           : type.zone.empty()         ? value_type::timestamp
                                                       : value_type::instant;
    made.natural = [own](purpose) { return own; };
    made.settle = [=](wanted_form form) {
      wanted_form stored = has_date(form.type) ? form.type : std::min(own, value_type::timestamp);
      stored.drops_time = true;
      return build.convert(read.times(stored), stored.type, form);
    };
    made.facts.zone = type.zone;
    made.facts.zones = column.zones;
  } else {
    const bool counts_seconds =
        type.means == meaning::time_of_day || type.means == meaning::duration;
    const int places =
        counts_seconds ? static_cast<int>(count_digits(type.units_per_day / seconds_per_day)) - 1
                       : 0;
    read_as(type.means == meaning::flag          ? value_type::flag
            : type.means == meaning::time_of_day ? value_type::time
                                                 : value_type::number,
            [=] { return read.numbers(-places); });
    made.facts.is_rounded = type.stored == storage::floats;
    if (type.stored != storage::floats && type.stored != storage::exact_numbers)
      made.facts.places = std::max(places, type.places);
    made.facts.is_duration = type.means == meaning::duration;
    if (made.facts.is_duration) made.facts.counts = value_facts::unit::seconds;
  }
  made.facts.order = column.order;
  return term(std::move(made));
}

}  // namespace twinfold::expr
