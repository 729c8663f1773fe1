// An expression whose names have been looked up. A column of a text file has no type, and nor has a
// quoted literal, so a term becomes a node only once its user says what it wants of it.
#pragma once
#include <functional>
#include <map>
#include <memory>

#include "columns/time_zones.hpp"
#include "columns/type.hpp"
#include "query/bind/syntax.hpp"

namespace twinfold::expr {

/// Why a type is asked for. Mixed cells are text to `equality`, and errors to the two after it.
enum class purpose { showing, equality, ordering, arithmetic };

struct wanted_form {
  value_type type;
  missing_text missing = missing_text::empty_or_declared;
  bool drops_time = false;  ///< A date may be made of a timestamp.

  // NOLINTNEXTLINE(*-explicit-*): a type is the usual form.
  wanted_form(value_type its_type, missing_text its_missing = missing_text::empty_or_declared)
      : type(its_type), missing(its_missing) {}
  auto operator<=>(const wanted_form&) const = default;
};

/// What follows from the query alone, and settles the type of a result.
struct value_facts {
  enum class unit { none, days, seconds, months };

  std::optional<int> places = {};
  bool is_rounded = false;   ///< It was made of doubles.
  unit counts = unit::none;  ///< For a length of time.
  std::string zone = {};     ///< Of an instant from a typed column.
  zone_rules zones = {};
  /// It is in seconds, but comes from a typed column that has a unit of its own.
  bool is_duration = false;
  /// For an ordered category, lists its values from the least.
  std::function<std::vector<std::string>()> order = {};

  /// Of a value that is one of the two, or their sum.
  value_facts joined(const value_facts& other) const;
};

class term {
 public:
  enum class certainty { known, guessed, literal, null };

  struct body {
    certainty is = certainty::known;
    /// Nothing where no cell gives a hint.
    std::function<std::optional<value_type>(purpose)> natural;
    /// Throws refusal.
    std::function<node_id(wanted_form)> settle;
    value_facts facts = {};

    std::string literal = {};
    bool is_bare_date = false;
    bool is_interval = false;
    bool is_count = false;
    /// Where it is just a column: its position in the input, or among the grouped columns.
    std::optional<std::size_t> column = {};
    /// Has all rows checked, for a guess that nothing else would show to be wrong.
    std::function<void()> check_guess = {};
  };

  term() = default;
  explicit term(body described) : shared_(std::make_shared<shared>(shared{std::move(described)})) {}

  /// The same, with errors that point at `written`.
  term at(const syntax& written) const;

  const body* operator->() const { return &shared_->described; }
  const body& described() const { return shared_->described; }

  /// These throw usage_error.
  std::optional<value_type> natural(purpose asked_for) const;
  node_id as(wanted_form form) const;
  /// The type that it has with no user to ask for another. Where a wrong guess would go unseen, it
  /// is checked: an ordering by text, and numbers that stand for their cells.
  value_type type_for(purpose asked_for) const;
  void check_guess() const;

 private:
  struct shared {
    body described;
    std::map<purpose, std::optional<value_type>> naturals = {};
    std::map<wanted_form, node_id> settled = {};
    bool is_checked = false;
  };

  auto with_place(auto&& work) const;

  std::shared_ptr<shared> shared_;
  std::shared_ptr<const argument_text> source_;
  std::size_t place_ = 0;
};

inline bool has_date(std::optional<value_type> type) {
  return type >= value_type::date && type <= value_type::instant;
}
const char* describe(value_type type);
/// The `time_reading` that gives a date or a time in that form.
std::int64_t time_parameter(wanted_form form);

/// Throws refusal where `order` lacks it.
std::size_t place_among(const std::vector<std::string>& order, const std::string& text);

/// Makes terms and nodes in one program, which must outlast them. All calls throw refusal.
class term_builder {
 public:
  explicit term_builder(program& steps) : steps_(&steps) {}

  program& steps() const { return *steps_; }
  node_id add(op does, std::initializer_list<node_id> operands, auto parameter) const {
    return steps_->add(does, operands, static_cast<std::int64_t>(parameter));
  }
  node_id add(op does, std::initializer_list<node_id> operands) const {
    return add(does, operands, 0);
  }
  node_id whole(std::int64_t number) const { return steps_->constant(integer(number)); }
  node_id text(bytes written) const { return steps_->constant(text_value(written)); }
  node_id missing() const { return steps_->constant(missing_number()); }
  node_id negation(node_id test) const { return add(op::subtract, {whole(1), test}); }
  /// The greatest multiple of `step` that is not above it, and how many steps that is.
  node_id multiple_below(node_id number, node_id step) const;
  node_id steps_below(node_id number, std::int64_t step) const;
  /// What it is above that multiple, which is never negative.
  node_id modulo(node_id number, std::int64_t step) const;
  /// Joins any number of operands by one operation, in a tree of little depth.
  node_id join(op does, std::span<const node_id> operands, std::int64_t parameter = 0) const;
  node_id convert(node_id from, value_type type, wanted_form wanted) const;

  term typed(node_id made, value_type type, value_facts facts = {}) const;
  term literal(const std::string& written) const;
  term null() const;

  /// The type in which all are compared, or which a choice among them has.
  std::optional<value_type> common_type(std::span<const term> terms, purpose asked_for) const;
  /// `common`, but times that are computed with no offset meet others as those are written, and not
  /// in UTC.
  value_type meeting_type(std::span<const term> terms, value_type common) const;
  /// One of `branches`, which `combine` picks among their nodes. Its type stays open with theirs.
  term choice(const std::vector<term>& branches, purpose asked_for,
              const std::function<node_id(std::span<const term>, wanted_form)>& combine) const;
  /// `kept` where the flag `test` is true, and otherwise missing.
  term only_if(node_id test, const term& kept) const;
  node_id is_missing(const term& tested) const;

 private:
  bool can_read(const std::string& literal, value_type type) const;

  program* steps_;
};

/// The type of a typed result's column. Plain numbers keep only their places.
column_type column_type_of(value_type type, const value_facts& facts, const std::string& zone);

}  // namespace twinfold::expr
