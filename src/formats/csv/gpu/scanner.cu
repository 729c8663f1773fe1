// Finds records as the CPU does, from bit masks of 64-byte blocks, with a thread for each block.
// What a block does to each of the three quote states is a function, and functions compose, so one
// scan gives every block its starting state. A second scan gives each block its place among the
// structurals. A thread for each row then checks it, selects its fields and reads its numbers.
#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>

#include "columns/read_number.hpp"
#include "formats/csv/fields.hpp"
#include "formats/csv/gpu/scanner.hpp"
#include "formats/csv/quotes.hpp"
#include "twinfold/core/detail/grid.cuh"

namespace twinfold::gpu {

using namespace detail;

namespace {

class text_block {
 public:
  __device__ text_block(const char* text, std::size_t size, std::size_t index)
      : valid_(size - 64 * index >= 64 ? ~word{0} : (word{1} << (size - 64 * index)) - 1) {
    for (int i = 0; i < 4; ++i) vectors_[i] = reinterpret_cast<const uint4*>(text)[4 * index + i];
  }

  __device__ word valid() const { return valid_; }

  __device__ word find(char byte) const {
    const auto pattern = static_cast<unsigned>(in_every_byte(static_cast<unsigned char>(byte)));
    return find_if([&](unsigned bytes) { return __vcmpeq4(bytes, pattern); });
  }

  __device__ word find_white_space() const {
    return find_if([](unsigned bytes) {
      return __vcmpeq4(bytes, 0x20202020) | __vcmpleu4(__vsub4(bytes, 0x09090909), 0x04040404);
    });
  }

 private:
  __device__ word find_if(auto test) const {
    // The product gathers one bit of each of four bytes into its top byte.
    const auto bits = [&](unsigned bytes) { return (test(bytes) & 0x08040201) * 0x01010101 >> 24; };
    word found = 0;
    for (int i = 0; i < 4; ++i) {
      const uint4 v = vectors_[i];
      found |= word{bits(v.x) | bits(v.y) << 4 | bits(v.z) << 8 | bits(v.w) << 12} << (16 * i);
    }
    return found & valid_;
  }

  uint4 vectors_[4];
  word valid_;
};

// A transition holds, in two bits for each quote state, the state that it leads to.
constexpr unsigned state_count = 3;
constexpr std::uint8_t no_change = 0b10'01'00;

__device__ unsigned state_after(std::uint8_t transition, unsigned state) {
  return transition >> (2 * state) & 3;
}

struct one_then_other {
  __device__ std::uint8_t operator()(std::uint8_t first, std::uint8_t second) const {
    unsigned both = 0;
    for (unsigned state = 0; state < state_count; ++state)
      both |= state_after(second, state_after(first, state)) << (2 * state);
    return static_cast<std::uint8_t>(both);
  }
};

__global__ void find_transitions(const char* text, std::size_t size, char delimiter,
                                 std::uint8_t* transitions) {
  const std::size_t index = thread_index();
  if (64 * index >= size) return;
  const text_block block(text, size, index);
  const word quotes = block.find('"');
  const word separators = block.find(delimiter) | block.find('\n');
  unsigned transition = 0;
  for (unsigned state = 0; state < state_count; ++state) {
    quote_tracker tracker(static_cast<quote_state>(state));
    tracker.advance(quotes, separators);
    transition |= static_cast<unsigned>(tracker.state()) << (2 * state);
  }
  transitions[index] = static_cast<std::uint8_t>(transition);
}

struct block_masks {
  word* structurals;
  word* rows;    // The structurals that end a row.
  word* counts;  // Marks in the low half and rows in the high, so that one scan sums both.
};

/// `transitions` lead from the text's start to each block; null where there are no quotes.
__global__ void find_masks(const char* text, std::size_t size, record_kind kind, char delimiter,
                           const std::uint8_t* transitions, block_masks out,
                           scanner::row_totals* totals) {
  const std::size_t index = thread_index();
  if (64 * index >= size) return;
  const text_block block(text, size, index);
  word structurals = 0;
  word rows = 0;
  if (kind == record_kind::words) {
    const word space = block.find_white_space();
    const word space_before = index == 0 || is_white_space(text[64 * index - 1]) ? 1 : 0;
    structurals = (space ^ (space << 1 | space_before)) & block.valid();
  } else {
    rows = block.find('\n');
    structurals = rows | block.find(delimiter);
    if (transitions != nullptr) {
      constexpr auto at_row_start = static_cast<unsigned>(quote_state::may_open);
      quote_tracker tracker(
          static_cast<quote_state>(state_after(transitions[index], at_row_start)));
      const word quotes = block.find('"');
      const auto [inside, closing] = tracker.advance(quotes, structurals);
      // Seldom any but a CR, so the bytes are read again.
      for (word odd = closing & ~((structurals | quotes) >> 1); odd != 0; odd &= odd - 1) {
        const char next = text[64 * index + lowest_set_bit(odd) + 1];
        if (next != delimiter && next != '\n' && next != '\r' && next != '"')
          totals->has_text_after_quote = 1;
      }
      structurals &= ~inside;
      rows &= structurals;
    }
  }
  out.structurals[index] = structurals;
  out.rows[index] = rows;
  out.counts[index] = word(__popcll(rows)) << 32 | word(__popcll(structurals));
}

/// `masks.counts` has been summed up to and including each block. `structurals` and `row_ends` each
/// have a place before their first, for the start of the text. A warp takes its threads' blocks in
/// turn, with a lane for every two bytes, so that the stores coalesce.
__global__ void write_structurals(block_masks masks, std::size_t blocks, std::uint32_t* structurals,
                                  std::uint32_t* row_ends) {
  const std::size_t own = thread_index();
  if (own == 0) structurals[-1] = row_ends[-1] = ~std::uint32_t{0};
  const word own_structurals = own < blocks ? masks.structurals[own] : 0;
  const word own_rows = own < blocks ? masks.rows[own] : 0;
  const word own_start = own < blocks && own != 0 ? masks.counts[own - 1] : 0;

  const unsigned lane = own % warp_size;
  for (unsigned turn = 0; turn < warp_size; ++turn) {
    const word structural_bits = __shfl_sync(~0U, own_structurals, turn);
    const word row_bits = __shfl_sync(~0U, own_rows, turn);
    const word start = __shfl_sync(~0U, own_start, turn);
    for (unsigned bit = lane; bit < 64; bit += warp_size) {
      if ((structural_bits >> bit & 1) == 0) continue;
      const word below = (word{1} << bit) - 1;
      const std::uint32_t structural =
          static_cast<std::uint32_t>(start) + __popcll(structural_bits & below);
      structurals[structural] = static_cast<std::uint32_t>(64 * (own - lane + turn) + bit);
      if ((row_bits >> bit & 1) != 0)
        row_ends[(start >> 32) + __popcll(row_bits & below)] = structural;
    }
  }
}

struct row_selection {
  char* text;
  std::uint32_t text_size;
  const std::uint32_t* structurals;
  const std::uint32_t* row_ends;
  std::uint32_t rows;
  bool is_table;
  bool has_quotes;
  bool trims;
  bool doubts_backslashes;
  row_widths widths;
  const selected_column* selected;
  std::uint32_t width;
  const number_style* styles;
  std::uint32_t number_count;
  bytes missing;
};

struct row_extent {
  const std::uint32_t* structurals = nullptr;
  std::uint32_t fields = 0;
  row_class found = row_class::empty;
};

__device__ row_extent own_row(const row_selection& in) {
  const auto row = static_cast<std::ptrdiff_t>(thread_index());
  if (row >= in.rows) return {};
  const std::uint32_t fields = in.row_ends[row] - in.row_ends[row - 1];
  const std::uint32_t* structurals = in.structurals + in.row_ends[row] - fields;
  return {structurals, fields,
          in.is_table ? classify_row(in.text, structurals, fields, in.widths) : row_class::data};
}

__global__ void count_records(row_selection in, std::uint32_t* in_blocks) {
  const int records = __syncthreads_count(own_row(in).found == row_class::data);
  if (threadIdx.x == 0) in_blocks[blockIdx.x] = records;
}

/// Numbers the threads that want a place, with one atomic for a block. All its threads must call.
/// Blocks take their places as they come, unless `before_blocks` has them.
__device__ std::uint64_t place_among_wanting(std::uint64_t* counter, bool wants,
                                             const std::uint32_t* before_blocks) {
  using block_scan = cub::BlockScan<unsigned, block_size, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ block_scan::TempStorage scratch;
  __shared__ std::uint64_t first;
  unsigned before = 0;
  unsigned total = 0;
  block_scan(scratch).ExclusiveSum(wants ? 1 : 0, before, total);
  if (threadIdx.x == 0) first = take_from(counter, total);
  __syncthreads();
  return (before_blocks != nullptr ? before_blocks[blockIdx.x] : first) + before;
}

__global__ void select_rows(row_selection in, const std::uint32_t* before_blocks,
                            std::uint32_t* before_rows, field_span* spans, fixed_point* numbers,
                            scanner::row_totals* totals) {
  const auto [structurals, fields, found] = own_row(in);
  if (found == row_class::bare_delimiters) atomicAdd(&totals->bare_rows, 1);
  if (found == row_class::wrong_width ||
      (totals->has_text_after_quote != 0 &&
       has_misquoted_field(in.text, structurals, fields, in.doubts_backslashes)))
    totals->has_bad_row = 1;
  const std::uint64_t record =
      place_among_wanting(&totals->records, found == row_class::data, before_blocks);
  if (found != row_class::data) return;
  before_rows[record] = structurals[0];
  spans += record * in.width;
  select_fields(in.text, in.text_size, structurals, fields, in.has_quotes, in.selected, in.width,
                spans);
  for (std::uint32_t i = 0; i < in.width; ++i)
    if (const field_part part = in.selected[i].part; part != field_part::whole)
      spans[i] = part_of(in.text, spans[i], part);
  if (in.trims)
    for (std::uint32_t i = 0; i < in.width; ++i) spans[i] = trimmed(in.text, spans[i]);
  const twinfold::row cells(in.text, spans, in.width);
  for (std::uint32_t i = 0; i < in.number_count; ++i) {
    const bytes cell = cells[in.width - in.number_count + i];
    numbers[record * in.number_count + i] = is_among_markers(cell, in.missing)
                                                ? fixed_point{.scale = fixed_point::missing}
                                                : read_fixed_point(cell, in.styles[i]);
  }
}

// Two, which keeps the structurals of words aligned as the spans that they are.
constexpr std::size_t places_before_structurals = 2;

}  // namespace

void scanner::upload(const record_layout& layout) {
  if (uploaded_ == layout) return;
  uploaded_.reset();
  selected_.assign(layout.selected, stream_);
  styles_.assign(layout.styles, stream_);
  missing_.assign(layout.missing, stream_);
  uploaded_ = layout;
}

void scanner::trace_quotes(const char* text, std::size_t size, char delimiter) {
  const std::size_t blocks = divide_up(size, 64);
  std::uint8_t* transitions = transitions_.reserve(blocks);
  check(launch(find_transitions, blocks, stream_, text, size, delimiter, transitions), "scan text");
  with_scratch(scan_space_, "scan text", [&](void* space, std::size_t& space_size) {
    return cub::DeviceScan::ExclusiveScan(space, space_size, transitions, transitions,
                                          one_then_other{}, no_change, static_cast<int>(blocks),
                                          stream_);
  });
}

scanner::structural_counts scanner::find_structurals(const char* text, std::size_t size,
                                                     const record_layout& layout,
                                                     bool may_have_quotes, row_totals* totals) {
  if (may_have_quotes) trace_quotes(text, size, layout.dialect.delimiter);
  const std::size_t blocks = divide_up(size, 64);
  const block_masks masks{structural_masks_.reserve(blocks), row_masks_.reserve(blocks),
                          counts_.reserve(blocks)};
  check(launch(find_masks, blocks, stream_, text, size, layout.kind, layout.dialect.delimiter,
               may_have_quotes ? transitions_.data() : nullptr, masks, totals),
        "scan text");
  with_scratch(scan_space_, "scan text", [&](void* space, std::size_t& space_size) {
    return cub::DeviceScan::InclusiveSum(space, space_size, masks.counts, masks.counts,
                                         static_cast<int>(blocks), stream_);
  });

  const word counts = download(masks.counts + blocks - 1, stream_);
  const structural_counts found{static_cast<std::uint32_t>(counts),
                                static_cast<std::uint32_t>(counts >> 32)};
  check(launch(write_structurals, blocks, stream_, masks, blocks,
               structurals_.reserve(places_before_structurals + found.structurals) +
                   places_before_structurals,
               row_ends_.reserve(std::size_t{1} + found.rows) + 1),
        "scan text");
  return found;
}

std::optional<scanner::findings> scanner::scan(char* text, std::size_t size,
                                               const record_layout& layout, bool may_have_quotes) {
  if (layout.kind == record_kind::items)
    return findings{{text, size, nullptr, 0, static_cast<std::uint32_t>(size / layout.item_size)}};

  row_totals* totals = totals_.zeroed(1, stream_);
  const structural_counts found = find_structurals(text, size, layout, may_have_quotes, totals);
  const std::uint32_t* structurals = structurals_.data() + places_before_structurals;
  if (layout.kind == record_kind::words)
    return findings{
        {text, size, reinterpret_cast<const field_span*>(structurals), 1, found.structurals / 2}};

  const auto own_size = static_cast<std::uint32_t>(size);
  if (may_have_quotes || !layout.constants.empty()) {
    size += layout.constants.size();
    char* copy = unquoted_.reserve(size + text_padding);
    check(cudaMemcpyAsync(copy, text, own_size, cudaMemcpyDeviceToDevice, stream_), "copy text");
    if (size != own_size)
      gpu::upload(copy + own_size, layout.constants.data(), size - own_size, stream_);
    text = copy;
  }
  const auto width = static_cast<std::uint32_t>(layout.selected.size());
  const auto number_count = static_cast<std::uint32_t>(layout.numbers_to_read());
  upload(layout);
  const std::size_t most_records = std::min(found.rows, found.structurals / layout.widths.least);
  field_span* spans = spans_.reserve(most_records * width);
  fixed_point* numbers = numbers_.reserve(most_records * number_count);
  const row_selection selection{
      .text = text,
      .text_size = own_size,
      .structurals = structurals,
      .row_ends = row_ends_.data() + 1,
      .rows = found.rows,
      .is_table = layout.kind == record_kind::rows,
      .has_quotes = may_have_quotes,
      .trims = layout.trims,
      .doubts_backslashes = layout.doubts_backslashes,
      .widths = layout.widths,
      .selected = selected_.data(),
      .width = width,
      .styles = styles_.data(),
      .number_count = number_count,
      .missing = {missing_.data(), layout.missing.size()},
  };
  std::uint32_t* before_blocks = nullptr;
  if (keeps_order_) {
    const std::size_t blocks = divide_up(found.rows, block_size);
    before_blocks = rows_before_blocks_.reserve(blocks);
    check(launch(count_records, found.rows, stream_, selection, before_blocks), "count rows");
    with_scratch(scan_space_, "count rows", [&](void* space, std::size_t& space_size) {
      return cub::DeviceScan::ExclusiveSum(space, space_size, before_blocks, before_blocks,
                                           static_cast<int>(blocks), stream_);
    });
  }
  std::uint32_t* before_rows = before_rows_.reserve(most_records);
  check(launch(select_rows, found.rows, stream_, selection, before_blocks, before_rows, spans,
               numbers, totals),
        "select fields");

  const row_totals counted = download(totals, stream_);
  if (counted.has_bad_row != 0) return std::nullopt;
  return findings{{text,
                   size,
                   spans,
                   width,
                   static_cast<std::uint32_t>(counted.records),
                   numbers,
                   number_count,
                   {.before_rows = before_rows, .row_step = 1}},
                  counted.bare_rows};
}

}  // namespace twinfold::gpu
