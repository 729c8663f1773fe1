// What follows the group key in an attachment's entry.
#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "columns/hashes.hpp"
#include "core/byte_buffer.hpp"
#include "engine/spill/entry_writer.hpp"
#include "query/entries.hpp"
#include "query/expr/group_key.hpp"

namespace twinfold::detail {

struct attachment {
  enum class kind : std::uint8_t {
    integers,     ///< An `integer_run` of a collected input.
    texts,        ///< A `text_run` of one.
    long_number,  ///< Of a number input, as `sortable_number` writes it.
    long_pick,    ///< A rank and a value, for the pick at some offset of the state.
  };

  std::uint32_t label;
  bytes body;

  static std::uint32_t label_of(kind which, std::uint32_t index) {
    return index << 2 | static_cast<std::uint32_t>(which);
  }
  static attachment of(const word* entry, entry_format format) {
    const bytes rest = format.key(entry).substr(entry_format::tag(entry) & entry_tag::size_mask);
    return {copy_object<std::uint32_t>(rest.data()), rest.substr(sizeof label)};
  }
  bool is(kind which, std::uint32_t index) const { return label == label_of(which, index); }
};

/// Frame of reference: each value is its distance from the least, in as few bytes as all need.
struct integer_run_header {
  std::int64_t least;
  std::int64_t most;
  std::uint32_t count;
  std::uint8_t places;
};

class integer_run : public integer_run_header {
 public:
  explicit integer_run(bytes body)
      : integer_run_header(copy_object<integer_run_header>(body.data())),
        distances_(body.data() + sizeof(integer_run_header)) {}

  void append_to(std::vector<std::int64_t>& values) const;

 private:
  const char* distances_;
};

/// A count, and then each text after its size.
class text_run {
 public:
  explicit text_run(bytes body)
      : count(copy_object<std::uint32_t>(body.data())), texts_(body.substr(sizeof count)) {}

  void for_each(auto&& visit) const { for_each_in(texts_, visit); }

  static void append(bytes text, byte_buffer& texts);
  static void for_each_in(bytes texts, auto&& visit) {
    for (key_reader reader{texts.data()}; reader.next != texts.end();) visit(reader.take_text());
  }

  std::uint32_t count;

 private:
  bytes texts_;
};

/// Keeps the first of equal values.
class duplicate_remover {
 public:
  /// Each moves those to the front, and returns how many they are.
  std::size_t remove(std::span<std::int64_t> values);
  std::size_t remove(std::span<bytes> values);

 private:
  template <class Value>
  std::size_t remove(std::span<Value> values, auto hash);

  std::vector<std::uint32_t> slots_;
  word seed_ = random_seed();
};

class attachment_writer {
 public:
  attachment_writer(entry_writer& out, entry_format format, const memory_budget& budget);

  /// Its body is `head` and then `rest`.
  void add(bytes key, attachment::kind which, std::uint32_t index, bytes head, bytes rest);

  // Each writes as many runs as it takes to keep them short.
  void add_run(bytes key, std::uint32_t collected, std::span<const std::int64_t> values,
               unsigned places);
  void add_run(bytes key, std::uint32_t collected, std::span<const bytes> values);

 private:
  char* start(bytes key, attachment::kind which, std::uint32_t index, std::size_t body_size);

  entry_writer& out_;
  entry_format format_;
  std::size_t longest_run_;  // In bytes.
};

}  // namespace twinfold::detail
