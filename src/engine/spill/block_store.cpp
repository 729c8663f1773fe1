#include "engine/spill/block_store.hpp"

#include <algorithm>

namespace twinfold::detail {

std::span<word> word_buffer::room_for(std::size_t words) {
  if (words * sizeof(word) > pages_.size()) {
    pages_ = {};
    pages_ = mapped_pages((words + words / 8) * sizeof(word));
  }
  return {reinterpret_cast<word*>(pages_.data()), words};
}

stored_block stored_block::part(std::size_t first, std::size_t count) const {
  stored_block piece = *this;
  piece.size = count;
  if (file != nullptr)
    piece.offset += first;
  else
    piece.data += first;
  return piece;
}

std::span<const word> stored_block::load(word_buffer& buffer) const {
  return file == nullptr ? words() : load_all({this, 1}, buffer)[0];
}

std::vector<std::span<const word>> load_all(std::span<const stored_block> blocks,
                                            word_buffer& buffer) {
  std::size_t on_disk = 0;
  for (const stored_block& block : blocks) on_disk += block.file != nullptr ? block.size : 0;
  word* next = buffer.room_for(on_disk).data();
  std::vector<std::span<const word>> loaded;
  loaded.reserve(blocks.size());
  for (const stored_block& block : blocks) {
    loaded.emplace_back(block.file != nullptr ? next : block.data, block.size);
    if (block.file == nullptr) continue;
    block.read(next);
    next += block.size;
  }
  return loaded;
}

word* block_store::try_allocate(std::size_t words) {
  const std::lock_guard lock(mutex_);
  if (words * sizeof(word) > claim_.budget().room()) return nullptr;
  claim_.add(words * sizeof(word));
  return reinterpret_cast<word*>(pages_.emplace_back(words * sizeof(word)).data());
}

stored_block block_store::spill(std::span<const word> words) {
  std::unique_lock lock(mutex_);
  auto index = static_cast<std::size_t>(std::ranges::find(is_busy_, false) - is_busy_.begin());
  if (index == files_.size()) index = waits_++ % files_.size();
  temporary_file& file =
      files_[index] ? *files_[index] : files_[index].emplace(scope_.ctx().options().temp_dir);
  is_busy_[index] = true;
  lock.unlock();

  const stopwatch writing;
  stored_block block;
  block.size = words.size();
  block.file = &file;
  block.offset = file.append(as_bytes(words)) / sizeof(word);
  scope_.spilled().bytes += words.size_bytes();
  scope_.spilled().seconds += writing.seconds();
  lock.lock();
  is_busy_[index] = false;
  return block;
}

stored_block block_store::keep(std::span<const word> words) {
  word* copy = try_allocate(words.size());
  if (copy == nullptr) return spill(words);
  std::ranges::copy(words, copy);
  return std::span<const word>(copy, words.size());
}

bool block_store::has(const stored_block& block) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(files_,
                             [&](const auto& file) { return file && &*file == block.file; });
}

}  // namespace twinfold::detail
