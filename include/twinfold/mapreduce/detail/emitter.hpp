#pragma once
#include <cstdint>
#include <type_traits>

#include "twinfold/io/detail/record_batch.hpp"
#include "twinfold/mapreduce/detail/job_traits.hpp"

namespace twinfold::detail {

/// Takes the place of a key writer to learn the size of a key that comes in pieces.
struct key_measurer {
  std::size_t size = 0;

  TWINFOLD_HOST_DEVICE void operator()(bytes piece) { size += piece.size(); }
  TWINFOLD_HOST_DEVICE void operator()(char /*byte*/) { ++size; }
};

/// The `emit` of a job's `map`, which job.hpp describes. `Sink` refers to a device's buffer of
/// entries.
template <class Job, class Sink>
class emitter {
 public:
  TWINFOLD_HOST_DEVICE emitter(Sink sink, entry_format format, const record_batch& records)
      : sink_(sink), format_(format), records_(records) {}

  TWINFOLD_HOST_DEVICE void go_to(std::size_t record) { record_ = record; }
  TWINFOLD_HOST_DEVICE record_position position() const { return records_.position_of(record_); }

  template <class Key, class Value>
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void operator()(const Key& key, const Value& value,
                                                              std::uint32_t tag = 0) {
    if constexpr (!has_byte_keys<Job>) {
      const auto fixed = static_cast<typename Job::key>(key);
      add(sizeof fixed, tag, value, [&](word* into) {
        store_object(into, fixed);
        if constexpr (words_of<typename Job::key> % 2 != 0) into[words_of<typename Job::key>] = 0;
      });
    } else if constexpr (std::is_convertible_v<Key, bytes>) {
      const bytes whole = key;
      (*this)([whole](auto& append) { append(whole); }, value, tag);
    } else {
      key_measurer measured;
      key(measured);
      add(measured.size, tag, value, [&](word* into) {
        auto append = sink_.key_writer(into);
        key(append);
        append.pad();
      });
    }
  }

  TWINFOLD_HOST_DEVICE void fail(bytes at, const char* cause, const char* remedy) {
    sink_.fail(at, cause, remedy);
  }

 private:
  template <class Value, class WriteKey>
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void add(std::size_t key_size, std::uint32_t tag,
                                                       const Value& value, WriteKey write_key) {
    const std::size_t words = format_.words_for(key_size);
    word header = entry_format::header(key_size, tag);
#ifndef __CUDACC__
    // Now, or GCC may spill the tag as 32 bits and load it as 64, which stalls for a dozen cycles.
    asm volatile("" : "+r"(header));
#endif
    word* entry = sink_.reserve(words);
    if constexpr (Sink::may_be_full)
      if (entry == nullptr) return;
    *entry = header;
    write_key(entry + format_.key_offset());
    if constexpr (has_lanes<Job>)
      value(lanes(entry_format::value(entry), format_.value_words));
    else
      store_object(entry_format::value(entry), static_cast<typename Job::value>(value));
    sink_.commit(words);
  }

  Sink sink_;
  entry_format format_;
  const record_batch& records_;
  std::size_t record_ = 0;
};

}  // namespace twinfold::detail
