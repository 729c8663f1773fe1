#include "engine/spill/table_builder.hpp"

#include <algorithm>
#include <array>

namespace twinfold::detail {

void table_piece::clear() {
  for (items* each : {&keys, &values}) {
    each->data.clear();
    each->sizes.clear();
  }
  tags.clear();
  group_sizes.clear();
}

void table_builder::array::open(bool is_on_disk, std::size_t most_bytes, const run_scope& scope) {
  spilled_ = &scope.spilled();
  if (is_on_disk)
    file_.emplace(scope.ctx().options().temp_dir);
  else
    pages_ = std::make_shared<mapped_pages>(most_bytes + sizeof(index_t));
}

void table_builder::array::append(std::span<const std::byte> more) {
  if (file_) {
    const stopwatch writing;
    file_->append(more);
    spilled_->bytes += more.size();
    spilled_->seconds += writing.seconds();
  } else if (pages_ && !more.empty()) {
    std::memcpy(pages_->data() + size_, more.data(), more.size());
    size_ += more.size();
  }
}

char* table_builder::array::finish(owned_memory& owner) {
  if (file_) return static_cast<char*>(owner.emplace_back(file_->map()).get());
  owner.push_back(pages_);
  return pages_ ? pages_->data() : nullptr;
}

void table_builder::offsets::add(std::span<const std::uint32_t> sizes) {
  std::vector<index_t> more(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) more[i] = std::exchange(total, total + sizes[i]);
  starts.append(as_bytes(std::span(more)));
}

index_t* table_builder::offsets::finish(owned_memory& owner) {
  starts.append(as_bytes(std::span(&total, 1)));
  return reinterpret_cast<index_t*>(starts.finish(owner));
}

void table_builder::column::add(std::string_view items, const std::uint32_t* sizes,
                                std::size_t how_many) {
  data.append(as_bytes(std::span(items)));
  if (width == any_width) ends.add({sizes, how_many});
  count += how_many;
  bytes += items.size();
}

raw_column table_builder::column::finish(owned_memory& owner) {
  return {width, data.finish(owner), ends.finish(owner)};
}

table_builder::table_builder(table_shape shape, std::size_t most_bytes, const run_scope& scope)
    : shape_(shape), is_on_disk_(most_bytes > scope.budget().room()) {
  const auto open_if = [&](bool is_needed, array& each) {
    if (is_needed) each.open(is_on_disk_, most_bytes, scope);
  };
  keys_.width = shape.pairs.key_width;
  values_.width = shape.pairs.value_width;
  for (column* each : {&keys_, &values_}) {
    open_if(true, each->data);
    open_if(each->width == any_width, each->ends.starts);
  }
  open_if(shape.is_grouped, groups_.starts);
  open_if(shape.has_tags, tags_);
}

void table_builder::add(const table_piece& piece) {
  std::string_view keys = piece.keys.data.view();
  std::span key_sizes(piece.keys.sizes);
  if (key_sizes.empty()) return;
  if (shape_.is_grouped) {
    std::span group_sizes(piece.group_sizes);
    const bool goes_on = keys_.count != 0 && keys.substr(0, key_sizes[0]) == last_key_;
    last_key_ = keys.substr(keys.size() - key_sizes.back());
    if (goes_on) {
      groups_.total += group_sizes[0];
      keys.remove_prefix(key_sizes[0]);
      key_sizes = key_sizes.subspan(1);
      group_sizes = group_sizes.subspan(1);
    }
    groups_.add(group_sizes);
  }
  keys_.add(keys, key_sizes.data(), key_sizes.size());
  values_.add(piece.values.data.view(), piece.values.sizes.data(), piece.values.sizes.size());
  tags_.append(as_bytes(std::span(piece.tags)));
}

void table_builder::add(const pair_block& block) {
  keys_.add({block.keys.data, block.keys.bytes}, block.keys.sizes, block.count);
  values_.add({block.values.data, block.values.bytes}, block.values.sizes, block.count);
}

table table_builder::finish() {
  table made{{}, {values_.count, keys_.bytes, values_.bytes}, {}, is_on_disk_};
  made.view = {keys_.count, keys_.finish(made.memory), values_.finish(made.memory),
               groups_.finish(made.memory),
               reinterpret_cast<std::uint32_t*>(tags_.finish(made.memory))};
  return made;
}

}  // namespace twinfold::detail
