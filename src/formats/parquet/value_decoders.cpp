#include "formats/parquet/value_decoders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "core/byte_buffer.hpp"
#include "core/text.hpp"
#include "formats/parquet/integer_decoders.hpp"
#include "formats/parquet/thrift.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::parquet {

using namespace detail;

namespace {

constexpr std::size_t length_size = sizeof(std::uint32_t);

column_view fixed_values(const void* values, std::size_t width) {
  return {
      .stored = storage::fixed_text, .width = width, .values = static_cast<const char*>(values)};
}

class plain_decoder final : public value_decoder {
 public:
  plain_decoder(std::string_view bytes, std::size_t width) : rest_(bytes), width_(width) {}

  column_view read(std::size_t count) override {
    return fixed_values(take_bytes(rest_, count * width_).data(), width_);
  }
  void skip(std::size_t count) override { read(count); }

 private:
  std::string_view rest_;
  std::size_t width_;
};

/// Each text comes after its length. The spans point into the page, so no text is copied.
class plain_text_decoder final : public value_decoder {
 public:
  explicit plain_text_decoder(std::string_view bytes) : page_(bytes) {}

  column_view read(std::size_t count) override {
    const char* const text = page_.data();
    const std::size_t size = page_.size();
    if (count * length_size > size - next_) throw bytes_ran_out();
    field_span* const spans = spans_.room_for<field_span>(count);
    std::size_t at = next_;
    std::size_t done = 0;
    const auto add = [&](std::size_t length) {
      spans[done++] = {static_cast<std::uint32_t>(at + length_size),
                       static_cast<std::uint32_t>(at + length_size + length)};
      at += length_size + length;
    };
    // While all have one length, as ids do, no load has to wait for the one before.
    const std::size_t usual = load_as<std::uint32_t>(text + at);
    for (const std::size_t most = std::min(count, (size - at) / (length_size + usual));
         done < most && load_as<std::uint32_t>(text + at) == usual;)
      add(usual);
    while (done < count && at <= size) add(load_as<std::uint32_t>(text + at));
    if (at > size) throw bytes_ran_out();
    next_ = at;
    return spanned_texts(spans, page_);
  }

 private:
  std::string_view page_;
  std::size_t next_ = 0;
  byte_buffer spans_;
};

class plain_flag_decoder final : public value_decoder {
 public:
  explicit plain_flag_decoder(std::string_view bytes) : page_(bytes) {}

  column_view read(std::size_t count) override {
    if (next_ + count > 8 * page_.size()) throw bytes_ran_out();
    char* const flags = flags_.room_for(count);
    const bitmap bits{page_.data(), std::exchange(next_, next_ + count)};
    for (std::size_t i = 0; i < count; ++i) flags[i] = bits[i] ? 1 : 0;
    return fixed_values(flags, 1);
  }

 private:
  std::string_view page_;
  std::size_t next_ = 0;
  byte_buffer flags_;
};

class rle_flag_decoder final : public value_decoder {
 public:
  explicit rle_flag_decoder(std::string_view bytes) {
    const auto size = load_as<std::uint32_t>(take_bytes(bytes, length_size).data());
    runs_ = {take_bytes(bytes, size), 1};
  }

  column_view read(std::size_t count) override {
    auto* const values = values_.room_for<std::uint32_t>(count + 8);
    runs_.read(values, count);
    char* const flags = flags_.room_for(count);
    for (std::size_t i = 0; i < count; ++i) flags[i] = values[i] != 0 ? 1 : 0;
    return fixed_values(flags, 1);
  }

 private:
  hybrid_decoder runs_;
  byte_buffer values_;
  byte_buffer flags_;
};

template <class Integer>
class delta_integer_decoder final : public value_decoder {
 public:
  explicit delta_integer_decoder(std::string_view bytes) : deltas_(bytes) {}

  column_view read(std::size_t count) override {
    auto* const values = values_.room_for<Integer>(count);
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<Integer>(deltas_.next());
    return fixed_values(values, sizeof(Integer));
  }

 private:
  delta_decoder deltas_;
  byte_buffer values_;
};

/// All lengths, and then all texts.
class delta_length_decoder final : public value_decoder {
 public:
  explicit delta_length_decoder(std::string_view bytes)
      : lengths_(bytes), texts_(lengths_.after()), rest_(texts_) {}

  std::string_view next() { return take_bytes(rest_, static_cast<std::uint32_t>(lengths_.next())); }

  column_view read(std::size_t count) override {
    field_span* const spans = spans_.room_for<field_span>(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view text = next();
      const auto begin = static_cast<std::uint32_t>(text.data() - texts_.data());
      spans[i] = {begin, static_cast<std::uint32_t>(begin + text.size())};
    }
    return spanned_texts(spans, texts_);
  }

 private:
  delta_decoder lengths_;
  std::string_view texts_;
  std::string_view rest_;
  byte_buffer spans_;
};

/// Front coding: each text starts with so many bytes of the one before.
class delta_prefix_decoder final : public value_decoder {
 public:
  delta_prefix_decoder(std::string_view bytes, std::size_t width, std::size_t most_text)
      : prefixes_(bytes), suffixes_(prefixes_.after()), width_(width), most_text_(most_text) {}

  column_view read(std::size_t count) override {
    field_span* const spans = spans_.room_for<field_span>(count);
    texts_.clear();
    for (std::size_t i = 0; i < count; ++i) {
      const auto shared = static_cast<std::uint32_t>(prefixes_.next());
      expect(shared <= last_.size(), "a text shares more with the one before than that has");
      last_.replace(shared, std::string::npos, suffixes_.next());
      expect(width_ == 0 || last_.size() == width_, "a value of a fixed size has another");
      if (texts_.size() + last_.size() > most_text_)
        throw fault{
            fmt::format("{} of it hold over {}", counted(count, "row"), size_text(most_text_)),
            "Raise --memory, or write the file with another encoding."};
      spans[i].begin = static_cast<std::uint32_t>(texts_.size());
      texts_.append(last_);
      spans[i].end = static_cast<std::uint32_t>(texts_.size());
    }
    std::fill_n(texts_.room_for(text_padding), text_padding, '\0');
    return width_ != 0 ? fixed_values(texts_.data(), width_) : spanned_texts(spans, texts_.view());
  }

 private:
  delta_decoder prefixes_;
  delta_length_decoder suffixes_;
  std::size_t width_;
  std::size_t most_text_;
  std::string last_;
  byte_buffer texts_;
  byte_buffer spans_;
};

/// The first bytes of all values, then their second bytes, and so on.
class byte_stream_decoder final : public value_decoder {
 public:
  byte_stream_decoder(std::string_view bytes, std::size_t width)
      : next_(bytes.data()), width_(width), stream_size_(bytes.size() / width) {
    expect(bytes.size() % width == 0, "a page's streams of bytes differ in length");
  }

  column_view read(std::size_t count) override {
    const char* const first = next_;
    skip(count);
    char* const values = values_.room_for(count * width_);
    const auto interleave = [=, size = stream_size_](auto width, char* __restrict out) {
      for (std::size_t i = 0; i < count; ++i)
        for (std::size_t byte = 0; byte < width; ++byte)
          out[i * width + byte] = first[byte * size + i];
    };
    if (width_ == 8)
      interleave(std::integral_constant<std::size_t, 8>(), values);
    else if (width_ == 4)
      interleave(std::integral_constant<std::size_t, 4>(), values);
    else
      interleave(width_, values);
    return fixed_values(values, width_);
  }

  void skip(std::size_t count) override {
    if (count > left_) throw bytes_ran_out();
    left_ -= count;
    next_ += count;
  }

 private:
  const char* next_;
  std::size_t width_;
  std::size_t stream_size_;
  std::size_t left_ = stream_size_;
  byte_buffer values_;
};

}  // namespace

void value_decoder::skip(std::size_t count) {
  for (std::size_t step = 0; count != 0; count -= step)
    read(step = std::min(count, column_batch::most_rows));
}

std::unique_ptr<value_decoder> make_decoder(encoding of_values, physical_form form,
                                            std::string_view page, std::size_t most_text) {
  using enum physical_type;
  const auto is = [&](encoding wanted, physical_type type) {
    return of_values == wanted && form.type == type;
  };
  if (is(encoding::plain, boolean)) return std::make_unique<plain_flag_decoder>(page);
  if (is(encoding::rle, boolean)) return std::make_unique<rle_flag_decoder>(page);
  if (is(encoding::plain, physical_type::bytes)) return std::make_unique<plain_text_decoder>(page);
  if (of_values == encoding::plain) return std::make_unique<plain_decoder>(page, form.width);
  if (is(encoding::delta, int32))
    return std::make_unique<delta_integer_decoder<std::uint32_t>>(page);
  if (is(encoding::delta, int64)) return std::make_unique<delta_integer_decoder<word>>(page);
  if (is(encoding::delta_lengths, physical_type::bytes))
    return std::make_unique<delta_length_decoder>(page);
  if (is(encoding::delta_prefixes, physical_type::bytes) || is(encoding::delta_prefixes, fixed))
    return std::make_unique<delta_prefix_decoder>(page, form.width, most_text);
  if (of_values == encoding::byte_stream_split && form.width != 0 && form.type != boolean)
    return std::make_unique<byte_stream_decoder>(page, form.width);
  throw fault{fmt::format("its encoding, number {}, is not known for its type",
                          static_cast<int>(of_values)),
              "Write the file with its program's usual encodings."};
}

}  // namespace twinfold::parquet
