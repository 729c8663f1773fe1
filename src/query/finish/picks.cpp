// First and last values, the extremes of texts and dates, and quantiles: all lie in `pick_lanes`.
#include <utility>

#include "query/bind/date_formats.hpp"
#include "query/finish/aggregate_reader.hpp"
#include "query/finish/number_forms.hpp"

namespace twinfold::detail {
namespace {

struct held_pick {
  word rank;
  word form;
  std::string_view text;

  explicit held_pick(const word* lane)
      : rank(lane[0]),
        form(lane[1]),
        text(reinterpret_cast<const char*>(lane + pick_lanes::head_words),
             lane[1] >> pick_lanes::form_bits) {}

  held_pick(const word* entry, group_format format, pick_lanes lanes)
      : held_pick(entry_format::value(entry) + lanes.first_lane) {
    if (is(pick_lanes::is_in_key)) text = format.cells(entry).last();
  }

  bool is(word flag) const { return (form & flag) != 0; }
};

class pick_reader final : public aggregate_reader {
 public:
  pick_reader(group_format format, pick_lanes lanes, std::optional<std::string> date_format)
      : format_(format), lanes_(lanes), date_format_(std::move(date_format)) {}

 private:
  aggregate_value value(group_entries group) const override {
    const word* entry = entry_with_pick(group, format_, lanes_);
    if (entry == nullptr) return {};
    const held_pick best(entry, format_, lanes_);
    if (best.is(pick_lanes::is_number)) return {from_sortable(best.text)};
    date_time date;
    if (!date_format_ || !read_date(best.text, *date_format_, date))
      return {.text = std::string(best.text)};
    return {.text = iso_text(best.text, date), .ticks = date.ticks()};
  }

  char* print_usual(const word* lanes, char* out) const override {
    const held_pick held(lanes + lanes_.first_lane);
    if (!held.is(pick_lanes::present)) return out;
    if (!held.is(pick_lanes::is_number)) return nullptr;
    const fixed_point number = fixed_point_of(held.text);
    const auto shortened = short_decimal::of(number.units());
    return number.scale == home_scale && shortened ? shortened->print(out) : nullptr;
  }

  group_format format_;
  pick_lanes lanes_;
  std::optional<std::string> date_format_;
};

}  // namespace

const word* entry_with_pick(group_entries group, group_format format, pick_lanes lanes) {
  const auto is_better = [&](const held_pick& offered, const held_pick& held) {
    if (offered.rank != held.rank) return offered.rank < held.rank;
    return (offered.text > held.text) == lanes.prefers_greater_text;
  };
  const word* best = nullptr;
  for (const word* entry : group)
    if (const held_pick offered(entry, format, lanes);
        offered.is(pick_lanes::present) &&
        (best == nullptr || is_better(offered, {best, format, lanes})))
      best = entry;
  return best;
}

shared_reader make_pick_reader(group_format format, pick_lanes lanes,
                               std::optional<std::string> date_format) {
  return std::make_shared<pick_reader>(format, lanes, std::move(date_format));
}

}  // namespace twinfold::detail
