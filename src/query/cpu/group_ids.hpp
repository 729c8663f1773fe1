// Turns a batch's keys into dense group ids, from 1 up. Each key column is dictionary-coded, and
// then each pair of the ids so far and the next column's codes.
//
// Two ids may have one group key, as two spellings of a word do whose case is to be folded. They
// meet in the partitions, and meanwhile each row has cost only a look-up.
#pragma once
#include <vector>

#include "columns/casts.hpp"
#include "columns/cpu/coders.hpp"
#include "query/cpu/key_batch.hpp"

namespace twinfold::cpu {

class key_coder {
 public:
  key_coder(const detail::key_encoder& encoder, const detail::key_column& key,
            std::size_t most_bytes);

  std::size_t bytes() const { return integers_.bytes() + texts_.bytes(); }
  void code(const detail::column_view& column, const detail::coding& out);

 private:
  void code_values(const detail::column_view& stored, const detail::coding& out);
  void code_dates(const detail::column_view& column, const detail::coding& out);

  const detail::key_encoder* encoder_;
  detail::key_column key_;
  detail::integer_coder integers_;
  detail::text_coder texts_;
  std::size_t most_bytes_;

  // From the codes of the column's own dictionary to ours.
  std::uint64_t dictionary_id_ = 0;
  std::vector<std::uint32_t> translation_;
  std::size_t untranslated_values_ = 0;
  std::vector<std::uint32_t> untranslated_;  // Rows of the batch.
  std::vector<std::uint32_t> found_;
  detail::column_caster taken_;
  detail::column_caster looked_up_;

  std::vector<std::int64_t> ordinals_;
  std::vector<std::uint32_t> nulls_;
  std::vector<twinfold::bytes> parts_;
};

class group_ids {
 public:
  /// `encoder` must last. `most_bytes` is about what the caller will let it grow to.
  group_ids(const detail::key_encoder& encoder, std::size_t most_bytes);

  /// The greatest id.
  std::size_t size() const { return key_ends_.size() - 1; }
  std::size_t bytes() const;
  twinfold::bytes key_of(std::size_t id) const {
    return {keys_.data() + key_ends_[id - 1], key_ends_[id] - key_ends_[id - 1]};
  }

  /// Gives 0 to a row whose key is very long, or is new where none may be added.
  void find(const detail::column_batch& batch, bool may_add, std::uint32_t* ids);

 private:
  void keep_keys(const detail::column_batch& batch);

  const detail::key_encoder* encoder_;
  std::vector<key_coder> columns_;
  std::vector<detail::integer_coder> pairs_;
  detail::scratch_array<char> keys_;
  detail::scratch_array<std::uint32_t> key_ends_;

  std::vector<std::uint32_t> added_;
  std::vector<std::uint32_t> codes_;
  std::vector<std::uint32_t> uncoded_;
  std::vector<std::int64_t> packed_;
  std::vector<std::size_t> sizes_;
  std::vector<char*> cursors_;
  detail::byte_buffer written_;
};

}  // namespace twinfold::cpu
