// Where a core's emits go: into entries that are combined, or into columns that are kept.
#pragma once
#include <cstring>
#include <string>

#include "twinfold/mapreduce/detail/emitter.hpp"

namespace twinfold::detail {

struct emit_buffer {
  /// What is thrown meanwhile is not the fault of the record that is being mapped.
  bool is_making_room = false;
};

/// Where a worker's emitted entries wait to be combined.
class entry_buffer : public emit_buffer {
 public:
  /// Words past `limit` that key writers may overwrite.
  static constexpr std::size_t slack = 4;

  word* cursor = nullptr;
  word* limit = nullptr;

  /// Combines the entries before `cursor`, and leaves room for at least `words`.
  virtual void drain(std::size_t words) = 0;

 protected:
  ~entry_buffer() = default;
};

/// Where a worker's keys and values are kept. Text writers may overwrite 16 bytes past the room.
class column_buffer : public emit_buffer {
 public:
  struct cursor {
    char* next = nullptr;
    std::size_t room = 0;
    std::uint32_t* next_size = nullptr;  ///< Only for `bytes`.
  };

  cursor keys;
  cursor values;
  std::size_t pairs_left = 0;

  virtual void make_room(std::size_t key_size, std::size_t value_size) = 0;

 protected:
  ~column_buffer() = default;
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

  explicit cpu_sink(const record_batch& batch)
      : text_(reinterpret_cast<std::uintptr_t>(batch.text)), text_size_(batch.text_size) {}

  writer text_writer(char* out) const { return {out, text_, text_size_}; }

  [[noreturn, gnu::cold, gnu::noinline]] static void fail(bytes at, const char* cause,
                                                          const char* remedy) {
    throw record_fault{at.data(), std::string(at.begin(), at.end()), cause, remedy};
  }

 private:
  std::uintptr_t text_;
  std::size_t text_size_;
};

class cpu_entry_sink : public cpu_sink {
 public:
  cpu_entry_sink(entry_buffer& buffer, const record_batch& batch)
      : cpu_sink(batch), buffer_(buffer) {}

  word* reserve(std::size_t words) {
    if (words > room_) [[unlikely]] {
      buffer_.is_making_room = true;
      buffer_.drain(words);
      buffer_.is_making_room = false;
      cursor_ = buffer_.cursor;
      room_ = static_cast<std::size_t>(buffer_.limit - cursor_);
    }
    return cursor_;
  }
  void commit(std::size_t words) {
    buffer_.cursor = cursor_ += words;
    room_ -= words;
  }

  writer key_writer(word* key) const { return text_writer(reinterpret_cast<char*>(key)); }

 private:
  entry_buffer& buffer_;
  word* cursor_ = buffer_.cursor;  // Copies, which can stay in registers.
  std::size_t room_ = static_cast<std::size_t>(buffer_.limit - buffer_.cursor);
};

class cpu_column_sink : public cpu_sink {
 public:
  cpu_column_sink(column_buffer& buffer, const record_batch& batch)
      : cpu_sink(batch), buffer_(buffer) {}

  template <bool KeysVary, bool ValuesVary>
  pair_place add(std::size_t key_size, std::size_t value_size) {
    if (buffer_.pairs_left == 0 || (KeysVary && key_size > buffer_.keys.room) ||
        (ValuesVary && value_size > buffer_.values.room)) [[unlikely]] {
      buffer_.is_making_room = true;
      buffer_.make_room(key_size, value_size);
      buffer_.is_making_room = false;
    }
    --buffer_.pairs_left;
    return {take<KeysVary>(buffer_.keys, key_size), take<ValuesVary>(buffer_.values, value_size)};
  }

 private:
  template <bool Varies>
  static char* take(column_buffer::cursor& column, std::size_t size) {
    if constexpr (Varies) {
      *column.next_size++ = static_cast<std::uint32_t>(size);
      column.room -= size;
    }
    return (column.next += size) - size;
  }

  column_buffer& buffer_;
};

}  // namespace twinfold::detail
