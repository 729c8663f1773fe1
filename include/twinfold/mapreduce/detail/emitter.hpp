// The `emit` that job.hpp describes. Its `Sink` refers to one device's buffers.
#pragma once
#include <cstdint>
#include <new>
#include <type_traits>

#include "twinfold/io/detail/record_batch.hpp"
#include "twinfold/mapreduce/detail/entry_values.hpp"

namespace twinfold::detail {

/// Calls `append` with each piece of `text`, which is whole or a function that gives its pieces.
template <class Text>
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void append_pieces(const Text& text, auto& append) {
  if constexpr (std::is_convertible_v<Text, bytes>)
    append(static_cast<bytes>(text));
  else
    text(append);
}

struct text_measurer {
  std::size_t size = 0;

  TWINFOLD_HOST_DEVICE void operator()(bytes piece) { size += piece.size(); }
  TWINFOLD_HOST_DEVICE void operator()(char /*byte*/) { ++size; }
};

/// The bytes that `given` takes as an `Item`.
template <class Item>
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE std::size_t size_as(const auto& given) {
  if constexpr (std::is_same_v<Item, bytes>) {
    text_measurer measured;
    append_pieces(given, measured);
    return measured.size;
  } else {
    return std::is_same_v<Item, no_key> ? 0 : sizeof(Item);
  }
}

template <class Sink>
class emitter_base {
 public:
  TWINFOLD_HOST_DEVICE emitter_base(Sink sink, const record_batch& records)
      : sink_(sink), records_(records) {}

  TWINFOLD_HOST_DEVICE record_position position() const { return records_.position_of(record_); }

  TWINFOLD_HOST_DEVICE void fail(bytes at, const char* cause, const char* remedy) {
    sink_.fail(at, cause, remedy);
  }

  TWINFOLD_HOST_DEVICE friend void go_to(emitter_base& emit, std::size_t record) {
    emit.record_ = record;
  }

 protected:
  Sink sink_;

 private:
  const record_batch& records_;
  std::size_t record_ = 0;
};

/// Writes entries, for a job that combines.
template <class Job, class Sink>
class entry_emitter : public emitter_base<Sink> {
 public:
  TWINFOLD_HOST_DEVICE entry_emitter(Sink sink, const record_batch& records, entry_format format)
      : emitter_base<Sink>(sink, records), format_(format) {}

  template <class Key = typename Job::key, class Value = typename Job::value>
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void operator()(const Key& key, const Value& value,
                                                              std::uint32_t tag = 0) {
    const std::size_t key_size = size_as<typename Job::key>(key);
    const std::size_t words = format_.words_for(key_size);
    word header = entry_format::header(key_size, tag);
#ifndef __CUDACC__
    // Now, or GCC may spill the tag as 32 bits and load it as 64, which stalls for a dozen cycles.
    asm volatile("" : "+r"(header));
#endif
    word* entry = this->sink_.reserve(words);
    if constexpr (Sink::may_be_full)
      if (entry == nullptr) return;
    *entry = header;
    write_key(entry + format_.key_offset(), key);
    if constexpr (has_lanes<Job>)
      value(lanes(entry_format::value(entry), format_.value_words));
    else
      store_object(entry_format::value(entry), static_cast<typename Job::value>(value));
    this->sink_.commit(words);
  }

 private:
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void write_key(word* into, const auto& key) {
    if constexpr (has_byte_keys<Job>) {
      auto append = this->sink_.key_writer(into);
      append_pieces(key, append);
      append.pad();
    } else {
      store_object(into, static_cast<typename Job::key>(key));
      if constexpr (words_of<typename Job::key> % 2 != 0) into[words_of<typename Job::key>] = 0;
    }
  }

  entry_format format_;
};

/// Where a sink wants a key and a value. Null where it does not.
struct pair_place {
  char* key = nullptr;
  char* value = nullptr;
};

/// Writes a column of keys and one of values, for a job that keeps all it emits.
template <class Emitted, class Sink>
class column_emitter : public emitter_base<Sink> {
  using key_type = typename parts_of_record<Emitted>::key;
  using value_type = typename parts_of_record<Emitted>::value;

 public:
  using emitter_base<Sink>::emitter_base;

  template <class Key = key_type, class Value = value_type>
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void operator()(const Key& key, const Value& value) {
    static_assert(is_keyed<Emitted>, "This output has no key: call emit(output).");
    add(key, value);
  }

  template <class Output = Emitted>
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void operator()(const Output& output) {
    static_assert(!is_keyed<Emitted> || is_keyed<Output>, "Call emit(key, value) here.");
    if constexpr (!is_keyed<Emitted>)
      add(no_key{}, output);
    else if constexpr (is_keyed<Output>)
      add(output.key, output.value);
  }

 private:
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void add(const auto& key, const auto& value) {
    const pair_place place =
        this->sink_
            .template add<std::is_same_v<key_type, bytes>, std::is_same_v<value_type, bytes>>(
                size_as<key_type>(key), size_as<value_type>(value));
    if constexpr (Sink::may_be_full)
      if (place.value == nullptr) return;
    if constexpr (is_keyed<Emitted>) write<key_type>(place.key, key);
    write<value_type>(place.value, value);
  }

  template <class Item>
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void write(char* into, const auto& given) {
    if constexpr (std::is_same_v<Item, bytes>) {
      auto append = this->sink_.text_writer(into);
      append_pieces(given, append);
    } else {
      ::new (static_cast<void*>(into)) Item(static_cast<Item>(given));
    }
  }
};

}  // namespace twinfold::detail
