#include "query/attachments.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace twinfold::detail {
namespace {

/// Calls `use` with a value of the narrowest unsigned type that holds a run's distances.
void with_distance_type(const integer_run_header& run, auto&& use) {
  const word span = static_cast<word>(run.most) - static_cast<word>(run.least);
  if (span >> 32 != 0) return use(word{});
  if (span >> 16 != 0) return use(std::uint32_t{});
  span >> 8 != 0 ? use(std::uint16_t{}) : use(std::uint8_t{});
}

}  // namespace

void integer_run::append_to(std::vector<std::int64_t>& values) const {
  values.resize(values.size() + count);
  with_distance_type(
      *this, [out = &values.back() + 1 - count, from = distances_, base = static_cast<word>(least),
              size = count]<class Distance>(Distance distance) {
        for (std::size_t i = 0; i < size; ++i) {
          std::memcpy(&distance, from + i * sizeof distance, sizeof distance);
          out[i] = static_cast<std::int64_t>(base + distance);
        }
      });
}

void text_run::append(bytes text, byte_buffer& texts) {
  vector_writer write{texts.room_for(text_header::size_for(text.size()) + text.size())};
  text_header::write(text.size(), write);
  write(text);
  texts.keep_to(write.out);
}

template <class Value>
std::size_t duplicate_remover::remove(std::span<Value> values, auto hash) {
  if (values.size() < 2) return values.size();
  slots_.assign(std::bit_ceil((values.size() < 2048 ? 8 : 2) * values.size()), 0);
  const int shift = 64 - std::countr_zero(slots_.size());
  const std::size_t mask = slots_.size() - 1;
  std::uint32_t kept = 0;
  for (const Value value : values) {
    std::size_t at = hash(value) >> shift;
    while (slots_[at] != 0 && !(values[slots_[at] - 1] == value)) at = (at + 1) & mask;
    if (slots_[at] != 0) continue;
    values[kept++] = value;
    slots_[at] = kept;
  }
  return kept;
}

std::size_t duplicate_remover::remove(std::span<std::int64_t> values) {
  return remove(values, [seed = seed_](std::int64_t value) {
    return hash_word(static_cast<word>(value), seed);
  });
}

std::size_t duplicate_remover::remove(std::span<bytes> values) {
  return remove(values, [seed = seed_](bytes value) { return hash_text(value, seed); });
}

attachment_writer::attachment_writer(entry_writer& out, entry_format format,
                                     const memory_budget& budget)
    : out_(out),
      format_(format),
      longest_run_(std::min(budget.longest_usual_entry() / 2, std::size_t{16} << 10)) {}

char* attachment_writer::start(bytes key, attachment::kind which, std::uint32_t index,
                               std::size_t body_size) {
  const std::uint32_t label = attachment::label_of(which, index);
  word* entry = out_.add_unfilled(format_, key.size() + sizeof label + body_size,
                                  entry_tag::attachment | static_cast<std::uint32_t>(key.size()));
  std::fill_n(entry_format::value(entry), format_.value_words, 0);
  vector_writer write{reinterpret_cast<char*>(entry + format_.key_offset())};
  write(key);
  std::memcpy(write.out, &label, sizeof label);
  return write.out + sizeof label;
}

void attachment_writer::add(bytes key, attachment::kind which, std::uint32_t index, bytes head,
                            bytes rest) {
  char* body = start(key, which, index, head.size() + rest.size());
  std::ranges::copy(rest, std::ranges::copy(head, body).out);
  out_.may_spill();
}

void attachment_writer::add_run(bytes key, std::uint32_t collected,
                                std::span<const std::int64_t> values, unsigned places) {
  // A run under a long key is as long, or the copies of the key would outweigh the values.
  const std::size_t most = std::max(longest_run_, key.size()) / sizeof(word);
  while (!values.empty()) {
    const auto taken = values.first(std::min(values.size(), most));
    values = values.subspan(taken.size());
    integer_run_header header{};
    header.least = header.most = taken[0];
    header.count = static_cast<std::uint32_t>(taken.size());
    header.places = static_cast<std::uint8_t>(places);
    for (const std::int64_t value : taken) {
      header.least = std::min(header.least, value);
      header.most = std::max(header.most, value);
    }
    with_distance_type(
        header, [&, base = static_cast<word>(header.least)]<class Distance>(Distance) {
          char* out = start(key, attachment::kind::integers, collected,
                            sizeof header + taken.size() * sizeof(Distance));
          std::memcpy(out, &header, sizeof header);
          for (out += sizeof header; const std::int64_t value : taken) {
            const auto distance = static_cast<Distance>(static_cast<word>(value) - base);
            std::memcpy(std::exchange(out, out + sizeof distance), &distance, sizeof distance);
          }
        });
    out_.may_spill();
  }
}

void attachment_writer::add_run(bytes key, std::uint32_t collected, std::span<const bytes> values) {
  while (!values.empty()) {
    std::uint32_t count = 0;
    std::size_t size = 0;
    for (; count < values.size() && size < std::max(longest_run_, key.size()); ++count)
      size += text_header::size_for(values[count].size()) + values[count].size();
    char* out = start(key, attachment::kind::texts, collected, sizeof count + size);
    std::memcpy(out, &count, sizeof count);
    vector_writer write{out + sizeof count};
    for (const bytes value : values.first(count)) {
      text_header::write(value.size(), write);
      write(value);
    }
    values = values.subspan(count);
    out_.may_spill();
  }
}

}  // namespace twinfold::detail
