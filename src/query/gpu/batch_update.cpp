// A batch is surveyed, then gets all the memory that it needs, and only then is counted. Columns
// that are the whole input, and need only adding, are surveyed by a sample; the additions say if
// that misled.
#include "query/gpu/batch_update.hpp"

#include <algorithm>
#include <cstring>

namespace twinfold::gpu {

using namespace detail;

namespace {

constexpr std::size_t sampled_rows = 16 << 10;

/// The one key, if its values could be their own ids.
std::optional<std::uint32_t> plain_integer_key(const group_query& query,
                                               std::span<const column_view> columns) {
  if (query.keys().size() != 1 || query.keys()[0].is_text) return std::nullopt;
  const column_view& column = columns[query.keys()[0].column];
  return column.is_integer() && !column.may_have_nulls() ? std::optional(query.keys()[0].column)
                                                         : std::nullopt;
}

/// A guess leaves room for the keys that its sample is likely to have missed.
std::optional<key_range> range_for(const batch_findings& found, const column_view& keys,
                                   std::size_t rows, bool is_guess) {
  word least = ~found.flipped_least_key;
  word greatest = found.greatest_key;
  if (greatest < least || greatest - least >= std::min(2 * rows + 1024, most_held_rows / 2))
    return std::nullopt;
  const word flip = keys.stored == storage::unsigned_integers ? 0 : word{1} << 63;
  if (is_guess) {
    // No key of the column's width may wrap around into the range.
    const word span_of_type = ~word{0} >> (64 - 8 * std::max(keys.width, std::size_t{1}));
    const word least_of_type = flip == 0 ? 0 : flip - span_of_type / 2 - 1;
    const word margin = (greatest - least) / 512 + 2;
    least -= std::min(margin, least - least_of_type);
    greatest += std::min(margin, least_of_type + span_of_type - greatest);
  }
  return key_range{least ^ flip, greatest - least + 1, keys.stored};
}

/// One that holds the numbers of both. Nothing where only the host can.
std::optional<number_form> joined(number_form held, const number_findings& found, int most_digits) {
  const int scale = std::min(held.scale, -found.most_places);
  int digits = held.digits == 0 ? 0 : held.digits + held.scale - scale;
  if (found.biased_magnitude != 0)
    digits = std::max(digits, found.biased_magnitude - number_findings::bias - scale);
  return scale >= -widest_scale && digits <= most_digits ? std::optional(number_form{scale, digits})
                                                         : std::nullopt;
}

}  // namespace

struct batch_update::survey {
  batch_findings batch;
  std::vector<number_findings> numbers;  // These two go by `number_columns_`.
  std::vector<number_form> forms = {};
};

batch_update::batch_update(const group_query& query, cudaStream_t on)
    : query_(query), stream_(on), is_only_added_(query.column_count(), true) {
  const state_layout& layout = query.layout();
  for (const folded_input& input : layout.numbers()) {
    number_columns_.push_back(input.column);
    for (const any_fold& each : input.folds)
      if (!std::visit([]<class Fold>(fold_place<Fold> /*place*/) { return Fold::is_additive; },
                      each))
        is_only_added_[input.column] = false;
  }
  for (const collected_input& input : layout.collected()) {
    if (!input.is_numbers || input.float_width != 0) continue;
    find_or_append(number_columns_, input.values.column);
    is_only_added_[input.values.column] = false;
  }
  only_adds_ = layout.picks().empty() && layout.collected().empty() &&
               std::ranges::count(is_only_added_, false) == 0;
  while (units_.size() < is_only_added_.size()) units_.emplace_back(on);
}

const placed_query& batch_update::place(device_rows& rows) {
  if (!placed_) placed_.emplace(query_, arrays_);
  if (rows.batch.columns == nullptr) rows.batch.columns = views_.assign(rows.columns, stream_);
  return *placed_;
}

void batch_update::select(device_rows& rows) {
  const bool has_checks = !query_.whole_filter().conditions.empty() ||
                          !query_.layout().picks().empty() ||
                          std::ranges::any_of(rows.columns, &column_view::is_dictionary) ||
                          std::ranges::any_of(query_.keys(), [](const key_column& key) {
                            return key.part.is_date() || key.part.strips_punctuation;
                          });
  if (!has_checks) return;
  const placed_query& placed = place(rows);
  rows.ids = ids_.reserve(rows.count);
  select_rows(rows, placed);
}

void batch_update::give_ids(device_rows& rows) {
  if (rows.ids == nullptr)
    fill_bytes(rows.ids = ids_.reserve(rows.count), 0, rows.count * sizeof *rows.ids, stream_);
}

batch_update::survey batch_update::take_survey(const device_rows& rows, bool looks_at_keys,
                                               std::size_t step, const device_groups& groups) {
  auto* const numbers = reinterpret_cast<number_findings*>(rows.findings + 1);
  if (looks_at_keys) survey_keys(rows, query_.keys()[0].column, step);
  for (std::size_t i = 0; i < number_columns_.size(); ++i)
    survey_numbers(rows, number_columns_[i], step, numbers + i);

  survey found{{}, std::vector<number_findings>(number_columns_.size())};
  std::vector<char> copy(sizeof found.batch + found.numbers.size() * sizeof *numbers);
  download(copy.data(), rows.findings, copy.size(), stream_);
  std::memcpy(&found.batch, copy.data(), sizeof found.batch);
  for (std::size_t i = 0; i < number_columns_.size(); ++i) {
    const std::uint32_t column = number_columns_[i];
    found.numbers[i] =
        copy_object<number_findings>(copy.data() + sizeof found.batch + i * sizeof *numbers);
    const bool is_logged =
        std::ranges::any_of(query_.layout().collected(), [=](const collected_input& input) {
          return input.is_numbers && input.float_width == 0 && input.values.column == column;
        });
    const auto form = joined(groups.form_of(column), found.numbers[i],
                             is_logged ? log_format::most_digits : wide_digits);
    if (!form) found.batch.flags |= batch_findings::is_unusual;
    found.forms.push_back(form.value_or(number_form()));
  }
  return found;
}

bool batch_update::can_guess(const survey& found, const device_rows& rows) const {
  for (std::size_t i = 0; i < number_columns_.size(); ++i)
    if (found.numbers[i].has_absences != 0 ||
        !number_source::can_read_stored(rows.columns[number_columns_[i]], found.forms[i]))
      return false;
  return true;
}

void batch_update::sample(device_rows& rows, std::size_t first, std::size_t end) {
  while (samples_.size() < end) samples_.emplace_back(stream_);
  for (std::size_t i = first; i < end; ++i)
    samples_[i].add(rows, query_.sampled_columns()[i], place(rows).encoder.rules);
}

void batch_update::update(device_rows& rows, const survey& found, device_groups& groups) {
  // Keys of four bytes can be partitioned as they are, and those of eight need not be where they
  // are few.
  constexpr std::size_t most_wide_keys = 4 << 20;
  const column_view* keys =
      groups.range && !query_.keys().empty() ? &rows.columns[query_.keys()[0].column] : nullptr;
  const bool keys_are_ids =
      only_adds_ && rows.ids == nullptr && keys != nullptr &&
      (keys->width == 4 || (keys->width == 8 && groups.range->size <= most_wide_keys));
  if (!keys_are_ids) {
    give_ids(rows);
    find_ids(rows, place(rows), groups);
  }
  groups.add_states();
  if (groups.id_count() == 0) return;
  const state_layout& layout = query_.layout();
  for (std::size_t i = 0; i < layout.collected().size(); ++i)
    if (!layout.collected()[i].is_numbers)
      add_distinct(rows, place(rows), layout.collected()[i].values, groups.distinct[i]);
  sample(rows, 0, query_.first_sampled_unfiltered());

  std::vector<number_source> sources(rows.columns.size());
  for (std::size_t i = 0; i < number_columns_.size(); ++i) {
    const std::uint32_t column = number_columns_[i];
    const bool has_absences = found.numbers[i].has_absences != 0;
    groups.widen(column, found.forms[i], has_absences);
    sources[column] = {nullptr, &rows.columns[column], found.forms[i]};
    if (is_only_added_[column] && !has_absences &&
        number_source::can_read_stored(rows.columns[column], found.forms[i]))
      continue;
    sources[column].units = units_[column].reserve(rows.count);
    read_units(rows, column, found.forms[i].scale, units_[column].data());
  }
  groups.reserve_logs(rows.count);
  if (!only_adds_) {
    if (groups.id_count() > winners_.capacity()) {
      winners_.reserve(groups.id_count());
      fill_bytes(winners_.data(), 0xFF, winners_.capacity() * sizeof(std::uint32_t), stream_);
    }
    hold_tournaments(rows, place(rows), sources, groups, winners_.data());
  }

  accumulate(rows, sources, groups);
  for (std::size_t i = 0; i < layout.collected().size(); ++i)
    if (const collected_input& input = layout.collected()[i]; input.is_numbers)
      log_values(rows, rows.columns[input.values.column],
                 input.float_width == 0 ? sources[input.values.column].units : nullptr,
                 groups.logs[i], &rows.findings->greatest_key);
  groups.rows += rows.count;
}

batch_update::outcome batch_update::add(const column_batch& batch, bool is_whole_input,
                                        std::unique_ptr<device_groups>& groups) {
  device_rows rows{batch.rows, {batch.columns, batch.column_count}, batch, nullptr, nullptr,
                   stream_};
  rows.batch.columns = nullptr;
  const std::size_t words = divide_up(
      sizeof(batch_findings) + number_columns_.size() * sizeof(number_findings), sizeof(word));
  const std::optional<std::uint32_t> key =
      is_whole_input ? plain_integer_key(query_, rows.columns) : std::nullopt;
  for (bool guesses = is_whole_input && only_adds_ && batch.rows > 4 * sampled_rows;;
       guesses = false) {
    rows.findings = reinterpret_cast<batch_findings*>(findings_.zeroed(words, stream_));
    rows.ids = nullptr;
    sample(rows, query_.first_sampled_unfiltered(), query_.sampled_columns().size());
    select(rows);
    // An odd step, so that it does not fall in with a pattern of the rows.
    const survey found =
        take_survey(rows, key.has_value(), guesses ? batch.rows / sampled_rows | 1 : 1, *groups);
    if ((found.batch.flags & batch_findings::has_fault) != 0) return outcome::has_fault;
    if (found.batch.flags != 0) return outcome::is_unusual;
    rows_passed_ = batch.rows - found.batch.dropped_rows;
    if (rows_passed_ == 0) return outcome::added;
    if (guesses && !can_guess(found, rows)) continue;

    try {
      if (key) groups->range = range_for(found.batch, rows.columns[*key], batch.rows, guesses);
      update(rows, found, *groups);
    } catch (const out_of_memory&) {
      if (is_whole_input) groups = groups->emptied();
      throw;
    }
    if (!guesses || (download(&rows.findings->flags, stream_) & batch_findings::breaks_guess) == 0)
      return outcome::added;
    groups = groups->emptied();
  }
}

std::vector<content_sample> batch_update::samples() const {
  std::vector<content_sample> all(query_.sampled_columns().size());
  std::ranges::transform(samples_, all.begin(), &device_sample::download);
  return all;
}

void batch_update::free_buffers() {
  ids_.reset();
  winners_.reset();
  for (device_array<int128>& each : units_) each.reset();
}

}  // namespace twinfold::gpu
