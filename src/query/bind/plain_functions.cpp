// The functions of numbers and of text, and the casts to those.
#include <re2/re2.h>

#include "columns/cpu/integer_loops.hpp"
#include "core/text.hpp"
#include "query/bind/binder.hpp"
#include "query/bind/comparisons.hpp"

namespace twinfold::expr {
namespace {

term made_text(const bound_call& call, op does, std::initializer_list<node_id> operands,
               std::int64_t parameter = 0) {
  return call.build.typed(call.build.add(does, operands, parameter), value_type::text);
}

node_id negated(const bound_call& call, node_id number) {
  return call.build.add(op::subtract, {call.build.whole(0), number});
}

template <op Does>
term rounded_function(const bound_call& call) {
  const node_id made = call.arguments.size() == 1
                           ? call.build.add(Does, {call.number(0)})
                           : call.build.add(Does, {call.number(0), call.number(1)});
  return call.build.typed(made, value_type::number, {.is_rounded = true});
}

term bind_abs(const bound_call& call) {
  return call.build.typed(
      call.build.add(op::extreme, {call.number(0), negated(call, call.number(0))}, 1),
      value_type::number, call.arguments[0]->facts);
}

term bind_round(const bound_call& call) {
  const node_id places = call.arguments.size() > 1 ? call.number(1) : call.build.whole(0);
  value_facts facts = call.arguments[0]->facts;
  std::int64_t count = 0;
  if (const auto known = call.build.steps().constant_of(places); known && to_count(*known, count))
    facts = {static_cast<int>(std::clamp<std::int64_t>(count, 0, wide_digits))};
  return call.build.typed(call.build.add(op::round, {call.number(0), places}), value_type::number,
                          facts);
}

term bind_floor(const bound_call& call) {
  const auto floor_of = [&](node_id number) {
    return call.build.multiple_below(number, call.build.whole(1));
  };
  return call.whole_number(call.name == "floor"
                               ? floor_of(call.number(0))
                               : negated(call, floor_of(negated(call, call.number(0)))));
}

term bind_coalesce(const bound_call& call) {
  return call.build.choice(call.arguments, purpose::showing,
                           [build = call.build](std::span<const term> branches, wanted_form form) {
                             wanted_form tested = form;
                             tested.missing = missing_text::markers;
                             std::vector<node_id> nodes;
                             for (const term& each : branches)
                               nodes.push_back(each.as(&each == &branches.back() ? form : tested));
                             return build.join(op::coalesce, nodes);
                           });
}

term bind_extreme(const bound_call& call) {
  return call.build.choice(
      call.arguments, purpose::ordering,
      [build = call.build, side = call.name == "least" ? -1 : 1](std::span<const term> branches,
                                                                 wanted_form form) {
        form.missing = missing_text::markers;
        std::vector<node_id> nodes;
        for (const term& each : branches) nodes.push_back(each.as(form));
        if (form.type != value_type::timestamp) return build.join(op::extreme, nodes, side);
        // Times are ordered as instants, and the chosen one is then shown as it is written.
        const wanted_form ordered{build.meeting_type(branches, value_type::instant), form.missing};
        std::vector<node_id> instants;
        for (const term& each : branches) instants.push_back(each.as(ordered));
        const node_id best = build.join(op::extreme, instants, side);
        node_id found = build.missing();
        for (std::size_t i = nodes.size(); i-- > 0;)
          found = build.add(
              op::choose,
              {build.add(op::compare, {instants[i], best}, relation::equal), nodes[i], found});
        return found;
      });
}

term bind_nullif(const bound_call& call) {
  const term_builder& build = call.build;
  const node_id are_equal = compare(build, call.arguments[0], call.arguments[1], relation::equal);
  return build.only_if(build.negation(build.add(op::coalesce, {are_equal, build.whole(0)})),
                       call.arguments[0]);
}

term bind_concat(const bound_call& call) {
  std::vector<node_id> parts;
  parts.reserve(call.arguments.size());
  for (std::size_t i = 0; i < call.arguments.size(); ++i)
    parts.push_back(call.name == "||"
                        ? call.text(i)
                        : call.build.add(op::coalesce, {call.text(i), call.build.text("")}));
  return call.build.typed(call.build.join(op::concat, parts), value_type::text);
}

term bind_trim(const bound_call& call) {
  constexpr const char* unicode_spaces =
      " \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F"
      "\u3000";
  return made_text(
      call, op::trim,
      {call.text(0), call.arguments.size() > 1 ? call.text(1) : call.build.text(unicode_spaces)},
      call.name == "ltrim"   ? 1
      : call.name == "rtrim" ? 2
                             : 3);
}

term bind_substring(const bound_call& call) {
  return made_text(
      call, op::substring,
      {call.text(0), call.number(1),
       call.arguments.size() > 2 ? call.number(2) : call.build.whole(std::int64_t{1} << 40)});
}

template <op Does>
term test_of_text(const bound_call& call) {
  return call.flag(call.build.add(Does, {call.text(0), call.text(1)}));
}

/// A pattern with wildcards only at its ends needs no matching.
term bind_like(const bound_call& call) {
  const term_builder& build = call.build;
  const auto operand = [&](std::size_t index) {
    return call.name == "ilike" ? build.add(op::change_case, {call.text(index)}, 0)
                                : call.text(index);
  };
  const std::optional<value> known = build.steps().constant_of(operand(1));
  const bytes pattern = known && !is_missing(*known) ? text_in(*known) : "_";
  const bytes inner = strip_back(strip_front(pattern, '%'), '%');
  if (holds(inner, '%') || holds(inner, '_') || inner.size() == pattern.size())
    return call.flag(build.add(op::like, {operand(0), operand(1)}));
  const op does = pattern[0] != '%'                    ? op::starts_with
                  : pattern[pattern.size() - 1] != '%' ? op::ends_with
                                                       : op::contains;
  return call.flag(build.add(does, {operand(0), build.text(inner)}));
}

/// The pattern is the second argument, and the options are at `options_index`, if anywhere.
std::int64_t pattern_of(const bound_call& call, std::size_t options_index) {
  const std::string options =
      options_index < call.arguments.size() ? call.literal(options_index) : "";
  if (options.find_first_not_of(call.name == "regexp_replace" ? "cisg" : "cis") !=
      std::string::npos)
    throw refusal{"a regular expression has no options " + quote_for_message(options),
                  "Give i to ignore case, s for a . that takes line feeds, or g to replace all."};
  return std::int64_t{holds(options, 'g')} << 32 |
         call.build.steps().add_pattern(call.literal(1), holds(options, 'i'), holds(options, 's'));
}

term bind_regexp_extract(const bound_call& call) {
  constexpr int last_group = 9;
  const std::int64_t pattern = pattern_of(call, 3);
  const node_id group = call.arguments.size() > 2 ? call.number(2) : call.build.whole(0);
  const std::optional<value> known = call.build.steps().constant_of(group);
  if (std::int64_t index = 0;
      !known || !to_count(*known, index) || index < 0 || index > last_group ||
      index >
          call.build.steps().pattern(static_cast<std::uint32_t>(pattern)).NumberOfCapturingGroups())
    throw refusal{"the pattern has no such group",
                  "Give 0 for the whole match, or the number of a bracket, up to 9."};
  return made_text(call, op::regexp_extract, {call.text(0), group}, pattern);
}

term bind_regexp_replace(const bound_call& call) {
  const std::int64_t pattern = pattern_of(call, 3);
  if (std::string why; !call.build.steps()
                            .pattern(static_cast<std::uint32_t>(pattern))
                            .CheckRewriteString(call.literal(2), &why))
    throw refusal{"the new text does not fit the pattern: " + printable(why),
                  R"(Write \1 for the first bracket, and \\ for a backslash.)"};
  return made_text(call, op::regexp_replace, {call.text(0), call.text(2)}, pattern);
}

constexpr std::size_t any_number = function::any_number;
constexpr function plain_table[] = {
    {"abs", 1, 1, bind_abs},
    {"round", 1, 2, bind_round},
    {"floor ceil ceiling", 1, 1, bind_floor},
    {"sqrt", 1, 1, rounded_function<op::sqrt>},
    {"ln", 1, 1, rounded_function<op::ln>},
    {"exp", 1, 1, rounded_function<op::exp>},
    {"pow power", 2, 2, rounded_function<op::pow>},
    {"coalesce ifnull", 1, any_number, bind_coalesce},
    {"least greatest", 1, any_number, bind_extreme},
    {"nullif", 2, 2, bind_nullif},
    {"|| concat", 1, any_number, bind_concat},
    {"lower upper", 1, 1,
     [](const bound_call& call) {
       return made_text(call, op::change_case, {call.text(0)}, call.name == "upper" ? 1 : 0);
     }},
    {"replace", 3, 3,
     [](const bound_call& call) {
       return made_text(call, op::replace, {call.text(0), call.text(1), call.text(2)});
     }},
    {"length len strlen", 1, 1,
     [](const bound_call& call) {
       return call.whole_number(call.build.add(op::length, {call.text(0)}, call.name == "strlen"));
     }},
    {"trim ltrim rtrim", 1, 2, bind_trim},
    {"substr substring", 2, 3, bind_substring},
    {"split_part", 3, 3,
     [](const bound_call& call) {
       return made_text(call, op::split_part, {call.text(0), call.text(1), call.number(2)});
     }},
    {"starts_with", 2, 2, test_of_text<op::starts_with>},
    {"ends_with", 2, 2, test_of_text<op::ends_with>},
    {"contains", 2, 2, test_of_text<op::contains>},
    {"like ilike", 2, 2, bind_like},
    {"regexp_matches", 2, 3,
     [](const bound_call& call) {
       return call.flag(call.build.add(op::regexp_matches, {call.text(0)}, pattern_of(call, 2)));
     }},
    {"regexp_extract", 2, 4, bind_regexp_extract},
    {"regexp_replace", 3, 4, bind_regexp_replace},
    {"::number ::numeric ::decimal ::double ::float ::real", 1, 1,
     [](const bound_call& call) {
       value_facts facts = call.arguments[0]->facts;
       facts.is_duration = false;
       facts.order = {};
       return call.build.typed(call.number(0), value_type::number, facts);
     }},
    {"::integer ::int ::bigint ::smallint ::hugeint", 1, 1, bind_round},
    {"::text ::varchar ::string", 1, 1,
     [](const bound_call& call) { return call.build.typed(call.text(0), value_type::text); }},
    {"::boolean ::bool", 1, 1,
     [](const bound_call& call) { return call.flag(call.arguments[0].as(value_type::flag)); }},
};

}  // namespace

std::span<const function> plain_functions() { return plain_table; }

}  // namespace twinfold::expr
