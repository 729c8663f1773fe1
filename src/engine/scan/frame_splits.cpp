// Workers take slices of a batch's rows. A core lays the cells of a few hundred out as a scanner
// would have found them, with no parsing. The GPU reads only text, so its slices are printed as
// CSV; that takes longer than mapping them, and so `auto` never starts it.
#include "engine/scan/frame_splits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "core/text.hpp"
#include "formats/csv/cpu/scanner.hpp"
#include "formats/first_failure.hpp"
#include "formats/input_plan.hpp"
#include "formats/typed_source.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t window_rows = typed_batch::most_cells;
constexpr std::size_t bytes_per_row = 16;  // To turn a chunk's size into a slice's.
constexpr int position_bits = 36;          // For the records of one slice.

struct slice {
  std::shared_ptr<const typed_batch> batch;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::uint64_t rows_before_batch = 0;
  std::uint64_t number = 0;

  /// Of the record that is `offset` rows or bytes in.
  record_position position(std::uint64_t offset) const {
    return {0, (number << position_bits) + offset};
  }
  /// Of the records from `row` on. The order 0 is for failures that are not the input's.
  std::uint64_t order(std::size_t row) const { return 1 + rows_before_batch + row; }
};

std::vector<cell_request> requests_of(const input_plan& plan,
                                      const std::vector<typed_column>& columns) {
  const std::string& name = plan.sources[0].name();
  std::vector<cell_request> requests;
  if (plan.kind != record_kind::rows) {
    if (columns.size() != 1)
      throw input_error({name}, fmt::format("it has {}", counted(columns.size(), "column")),
                        "Select the one to count.");
    requests.push_back({0, cell_form::key});
  }
  for (std::size_t i = 0; i < plan.selected.size(); ++i) {
    const bool is_key = i < plan.whole_keys.size() && plan.whole_keys[i];
    requests.push_back({plan.selected[i], i + plan.number_count >= plan.selected.size()
                                              ? cell_form::number
                                              : (is_key ? cell_form::key : cell_form::text)});
  }
  for (const auto [column, form] : requests) {
    const std::string label = "column " + quote_for_message(columns[column].name);
    if (columns[column].kind == value_kind::other)
      throw input_error({name}, label + " holds neither numbers, text, dates nor flags",
                        "Cast it to one of those.");
    if (columns[column].kind == value_kind::text && form == cell_form::number)
      throw input_error({name}, label + " holds text, where numbers are needed",
                        "Cast it to numbers. To compare it as text, put the value in quotes.");
  }
  return requests;
}

/// How the scanners are to read the printed cells.
open_source printed_form(const input_plan& plan) {
  if (plan.kind != record_kind::rows) return {.bytes = {}, .layout = {.kind = plan.kind}};
  const auto width = static_cast<std::uint32_t>(plan.selected.size());
  const std::uint32_t fields = std::max(width, 1U);
  record_layout layout{.kind = record_kind::rows,
                       .dialect = {',', true},
                       .widths = {fields, fields, fields, false, true},
                       .selected = {},
                       .styles = std::vector<number_style>(plan.number_count)};
  for (std::uint32_t i = 0; i < width; ++i) layout.selected.push_back({i, i});
  return {.bytes = {}, .layout = std::move(layout)};
}

void print_cell(std::string_view cell, byte_buffer& out) {
  if (cell.find_first_of(",\"\r\n") == std::string_view::npos) return out.append(cell);
  out.push_back('"');
  for (const char byte : cell) {
    if (byte == '"') out.push_back('"');
    out.push_back(byte);
  }
  out.push_back('"');
}

class frame_splits final : public split_source {
 public:
  explicit frame_splits(const input_plan& plan)
      : plan_(plan),
        source_(*typed_source_of(plan.sources[0])),
        columns_(source_.columns()),
        requests_(requests_of(plan, columns_)),
        printed_(std::make_shared<const open_source>(printed_form(plan))),
        before_rows_(window_rows) {
    std::iota(before_rows_.begin(), before_rows_.end(), ~std::uint32_t{0});
    source_.start(requests_);
  }

  std::optional<std::uint64_t> size() const override { return {}; }
  std::optional<progress> so_far() const override { return progress{"reading"}; }
  void prepare(std::size_t workers, const chunk_sizes& sizes) override {
    readers_ = std::vector<reader>(workers);
    settings_ = {sizes.with_gpu, sizes.gpu_batch};
  }
  gpu::mapper::settings gpu_settings() const override { return settings_; }

  std::optional<piece> map_on_core(worker& self, std::size_t bytes) override {
    const std::optional<slice> rows = take(bytes);
    if (!rows) return std::nullopt;
    if (plan_.kind == record_kind::rows)
      map_cells(*rows, self);
    else
      print(*rows, readers_[self.worker_index], bytes,
            [&](const chunk& part) { map_text(part, self); });
    return piece{0, 0};
  }

  bool join_gpu(worker& self, gpu::mapper& gpu) override {
    reader& own = readers_[self.worker_index];
    if (!own.to_gpu)
      own.to_gpu = gpu.make_feeder([&](const chunk& part) { return map_text(part, self); });
    return own.to_gpu->is_needed();
  }

  bool feed_gpu(worker& self, gpu::mapper& /*gpu*/) override {
    const std::optional<slice> rows = take(settings_.space_size);
    if (!rows) return false;
    reader& own = readers_[self.worker_index];
    print(*rows, own, settings_.space_size / 2, [&](chunk part) {
      if (const std::span<char> pinned = own.to_gpu->next_space();
          part.text.size() <= pinned.size()) {
        std::ranges::copy(part.text, pinned.begin());
        part.text = pinned.first(part.text.size());
      }
      own.to_gpu->submit(part);
    });
    return true;
  }

  void fail(std::exception_ptr failure) override { failure_.offer(0, std::move(failure)); }

  void conclude(statistics& /*stats*/) override {
    const std::vector<reader> done = std::move(readers_);  // Feeders must not outlive the mapper.
    const auto fed = std::ranges::find_if(done, [](auto& each) { return each.to_gpu != nullptr; });
    if (fed != done.end()) fed->to_gpu->finish();
    failure_.rethrow();
  }

 private:
  struct alignas(64) reader {
    byte_buffer cells;
    std::vector<field_span> spans;
    std::vector<fixed_point> numbers;
    byte_buffer printed;
    std::unique_ptr<gpu::feeder> to_gpu;
  };

  std::optional<slice> take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    while (!has_ended_ && !failure_.has_happened()) {
      const std::size_t rows = last_.batch ? last_.batch->rows() : 0;
      if (last_.end < rows) {
        last_.begin = last_.end;
        last_.end = std::min(rows, last_.end + divide_up(bytes, bytes_per_row));
        ++last_.number;
        return last_;
      }
      last_ = {
          .batch = {}, .rows_before_batch = last_.rows_before_batch + rows, .number = last_.number};
      try {
        last_.batch = source_.next();
      } catch (const input_error&) {
        failure_.offer(last_.order(0), std::current_exception());
      }
      has_ended_ = last_.batch == nullptr;
    }
    return std::nullopt;
  }

  /// The window of rows from `first` on.
  record_batch lay_out(const slice& rows, std::size_t first, reader& own,
                       bool reads_numbers) const {
    const std::size_t count = std::min(window_rows, rows.end - first);
    const std::size_t width = requests_.size();
    own.cells.clear();
    own.spans.resize(window_rows * width);
    own.numbers.resize(window_rows * plan_.number_count);
    for (std::size_t i = 0; i < width; ++i) {
      const bool is_number = reads_numbers && requests_[i].form == cell_form::number;
      rows.batch->write(
          requests_[i], first, count,
          {own.cells, &own.spans[i], width,
           is_number ? &own.numbers[i + plan_.number_count - width] : nullptr, plan_.number_count});
    }
    if (own.cells.size() > 4 * longest_record)
      throw input_error({plan_.sources[0].name()},
                        fmt::format("{} from index {} on hold over 1 GiB", counted(count, "row"),
                                    rows.rows_before_batch + first),
                        "Give it in smaller batches.");
    std::fill_n(own.cells.room_for(text_padding), text_padding, '\0');
    return {own.cells.data(),
            own.cells.size(),
            own.spans.data(),
            static_cast<std::uint32_t>(width),
            static_cast<std::uint32_t>(count),
            own.numbers.data(),
            plan_.number_count};
  }

  void map_cells(const slice& rows, worker& self) {
    const anchor start{0, rows.position(0)};
    self.sink.start(rows.order(rows.begin));
    for (std::size_t first = rows.begin; first < rows.end; first += window_rows) {
      record_batch records = lay_out(rows, first, readers_[self.worker_index], true);
      records.origins = {&start, 1, static_cast<std::uint32_t>(first - rows.begin),
                         before_rows_.data(), 1};
      if (!map(records, rows.order(first), self)) return;
    }
  }

  /// Gives `deliver` chunks of about `bytes`.
  void print(const slice& rows, reader& own, std::size_t bytes, auto&& deliver) const {
    std::uint64_t offset = 0;
    for (std::size_t first = rows.begin; first < rows.end; offset += own.printed.size()) {
      const std::uint64_t order = rows.order(first);
      for (own.printed.clear(); first < rows.end && own.printed.size() <= bytes;
           first += window_rows) {
        const record_batch records = lay_out(rows, first, own, false);
        for (std::size_t i = 0; i < records.count; ++i) print(records.get<row>(i), own.printed);
      }
      std::fill_n(own.printed.room_for(text_padding), text_padding, '\0');
      if (own.printed.size() != 0)
        deliver(chunk{{.source = printed_, .order = order, .anchors = {{0, rows.position(offset)}}},
                      {own.printed.data(), own.printed.size()},
                      printed_->layout.dialect.quoting});
    }
  }

  void print(row cells, byte_buffer& out) const {
    if (plan_.kind != record_kind::rows) {
      if (cells[0].empty()) return;
      out.append(text_of_cell(cells[0]));
    } else {
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (i != 0) out.push_back(',');
        print_cell(cells[i], out);
      }
    }
    out.push_back('\n');
  }

  bool map_text(const chunk& part, worker& self) {
    std::uint64_t order = part.origin.order;
    bool is_good = true;
    self.sink.start(order);
    cpu::scanner().scan(part,
                        [&](const record_batch& records) {
                          is_good = is_good && map(records, order, self);
                          order += records.count;
                        },
                        {});
    return is_good;
  }

  /// `order` is that of the first record.
  bool map(const record_batch& records, std::uint64_t order, worker& self) {
    try {
      self.sink.add(records);
      self.records += records.count;
      return true;
    } catch (const record_fault& fault) {
      failure_.offer(order, std::make_exception_ptr(refusal(records, order - 1, fault)));
      return false;
    }
  }

  input_error refusal(const record_batch& records, std::uint64_t first_row,
                      const record_fault& fault) const {
    const row cells = records.get<row>(fault.record);
    std::string subject = "it";
    for (std::size_t i = 0; i < cells.size(); ++i)
      if (cells[i].data() == fault.at && !cells[i].empty())
        subject = "column " + quote_for_message(columns_[requests_[i].column].name);
    return {{plan_.sources[0].name()},
            fmt::format("the row at index {}: {} holds {}: {}", first_row + fault.record, subject,
                        quote_for_message(fault.held), fault.cause),
            "Correct the value, make it null, or leave the row out."};
  }

  const input_plan& plan_;
  typed_source& source_;
  const std::vector<typed_column> columns_;
  const std::vector<cell_request> requests_;
  const std::shared_ptr<const open_source> printed_;
  std::vector<std::uint32_t> before_rows_;  // Makes a record's position its index.
  gpu::mapper::settings settings_;
  std::vector<reader> readers_;

  std::mutex mutex_;
  slice last_;
  bool has_ended_ = false;
  first_failure failure_;
};

}  // namespace

std::unique_ptr<split_source> splits_of_frame(const input_plan& plan) {
  return std::make_unique<frame_splits>(plan);
}

}  // namespace twinfold::detail
