// The two loops that the CPU runs for a job. The engine calls each for a batch at a time, so it
// needs no template, and the job's own code is inlined where it counts.
#pragma once
#include <cstring>
#include <span>
#include <string>

#include "twinfold/io/detail/record_batch.hpp"
#include "twinfold/mapreduce/detail/emitter.hpp"

namespace twinfold::detail {

/// Where a worker's emitted entries wait to be combined.
class pair_buffer {
 public:
  /// Words past `limit` that key writers may overwrite.
  static constexpr std::size_t slack = 4;

  word* cursor = nullptr;
  word* limit = nullptr;

  /// Combines the entries before `cursor`, and leaves room for at least `words`.
  virtual void drain(std::size_t words) = 0;

 protected:
  ~pair_buffer() = default;
};

class cpu_sink {
 public:
  static constexpr bool may_be_full = false;

  struct writer {
    char* out;
    std::uintptr_t text;
    std::size_t text_size;

    // The batch's text is padded, so a short piece of it is one vector copy whatever its size.
    TWINFOLD_DETAIL_INLINE void operator()(bytes piece) {
      const char* from = piece.data();
      asm("" : "+r"(from));  // Or the compiler warns of a copy that the test below rules out.
      if (piece.size() <= 16 && reinterpret_cast<std::uintptr_t>(from) - text < text_size)
          [[likely]]
        std::memcpy(out, from, 16);
      else if (!piece.empty())
        std::memcpy(out, from, piece.size());
      out += piece.size();
    }
    void operator()(char byte) { *out++ = byte; }
    void pad() const { std::memset(out, 0, 16); }
  };

  cpu_sink(pair_buffer& buffer, const record_batch& batch)
      : buffer_(buffer),
        text_(reinterpret_cast<std::uintptr_t>(batch.text)),
        text_size_(batch.text_size) {}

  word* reserve(std::size_t words) {
    if (words > room_) [[unlikely]] {
      buffer_.drain(words);
      cursor_ = buffer_.cursor;
      room_ = static_cast<std::size_t>(buffer_.limit - cursor_);
    }
    return cursor_;
  }
  void commit(std::size_t words) {
    buffer_.cursor = cursor_ += words;
    room_ -= words;
  }

  writer key_writer(word* key) const { return {reinterpret_cast<char*>(key), text_, text_size_}; }

  [[noreturn, gnu::cold, gnu::noinline]] static void fail(bytes at, const char* cause,
                                                          const char* remedy) {
    throw record_fault{at.data(), std::string(at.begin(), at.end()), cause, remedy};
  }

 private:
  pair_buffer& buffer_;
  word* cursor_ = buffer_.cursor;  // Copies, which can stay in registers.
  std::size_t room_ = static_cast<std::size_t>(buffer_.limit - buffer_.cursor);
  std::uintptr_t text_;
  std::size_t text_size_;
};

/// Calls `loop` with the job. One that is set up at run time may offer a simpler equivalent, so
/// that its settings are looked at once for a batch and not for every record.
template <class Job>
void with_fastest_form(const void* erased, auto&& loop) {
  const Job& job = *static_cast<const Job*>(erased);
  if constexpr (requires { job.with_simplest_form(loop); })
    job.with_simplest_form(loop);
  else
    loop(job);
}

template <class Record, class Job>
[[gnu::flatten, gnu::noinline]] void map_batch(const Job& job, entry_format format,
                                               const record_batch batch, pair_buffer& pairs) {
  emitter<Job, cpu_sink> emit({pairs, batch}, format, batch);
  std::size_t index = 0;
  try {
    for (; index < batch.count; ++index) {
      emit.go_to(index);
      job.map(batch.get<Record>(index), emit);
    }
  } catch (record_fault& fault) {
    fault.record = index;
    throw;
  }
}

template <class Job, class Record>
void map_on_cpu(const void* erased, entry_format format, const record_batch& records,
                pair_buffer& pairs) {
  with_fastest_form<Job>(erased,
                         [&](const auto& job) { map_batch<Record>(job, format, records, pairs); });
}

/// Two entries with one key.
struct entry_match {
  word* into;
  const word* from;
};

template <class Job>
void combine_on_cpu(const void* erased, entry_format format, std::span<const entry_match> matches) {
  with_fastest_form<Job>(erased, [=](const auto& job) {
    for (const entry_match& match : matches) combine_entries(job, format, match.into, match.from);
  });
}

}  // namespace twinfold::detail
