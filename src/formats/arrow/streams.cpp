#include "formats/arrow/streams.hpp"

#include <cerrno>
#include <cstring>
#include <span>

#include "core/interruption.hpp"
#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::arrow {
namespace {

/// Metadata is a count of pairs, and then each key and value after its size.
std::string copy_metadata(const char* start) {
  if (start == nullptr) return {};
  const char* end = start;
  const auto take_size = [&end] {
    std::int32_t size = 0;
    std::memcpy(&size, std::exchange(end, end + sizeof size), sizeof size);
    return size;
  };
  for (std::int32_t texts = 2 * take_size(); texts > 0; --texts) {
    const std::int32_t size = take_size();
    end += size;
  }
  return {start, end};
}

field import_field(const c_schema& schema) {
  field found{.name = schema.name != nullptr ? schema.name : "",
              .values = type(schema.format),
              .flags = schema.flags,
              .metadata = copy_metadata(schema.metadata)};
  if (const c_schema* values = schema.dictionary)
    found.indices =
        std::exchange(found.values, values->dictionary ? type("?") : type(values->format));
  return found;
}

array import_array(const c_array& given, const std::shared_ptr<const void>& owner) {
  return {static_cast<std::size_t>(given.length),
          static_cast<std::size_t>(given.offset),
          given.null_count,
          std::vector<const void*>(given.buffers, given.buffers + given.buffer_count),
          given.dictionary != nullptr
              ? std::make_shared<const array>(import_array(*given.dictionary, owner))
              : nullptr,
          owner};
}

/// What an exported schema or array points at. A reader may move a child out and keep it longer.
template <class Struct, class Data>
struct exported {
  Data data;
  std::vector<held<Struct>> children = {};
  std::vector<Struct*> pointers = {};
  held<Struct> dictionary = {};

  static Struct hand_over(std::unique_ptr<exported> parts, Struct made) {
    for (held<Struct>& child : parts->children) parts->pointers.push_back(&child);
    made.child_count = std::ssize(parts->pointers);
    made.children = parts->pointers.data();
    if (parts->dictionary.release != nullptr) made.dictionary = &parts->dictionary;
    made.owner = parts.release();
    made.release = [](Struct* self) {
      delete static_cast<exported*>(self->owner);
      self->release = nullptr;
    };
    return made;
  }
};

c_schema export_field(const field& column, std::span<const field> children = {}) {
  using parts_type = exported<c_schema, field>;
  auto parts = std::make_unique<parts_type>(parts_type{column});
  for (const field& child : children) {
    c_schema made = export_field(child);
    parts->children.emplace_back(made);
  }
  if (column.indices)
    static_cast<c_schema&>(parts->dictionary) =
        export_field({.name = "", .values = column.values, .flags = c_schema::nullable});
  const field& kept = parts->data;
  c_schema made{};
  made.format = (kept.indices ? *kept.indices : kept.values).format.c_str();
  made.name = kept.name.c_str();
  made.metadata = kept.metadata.empty() ? nullptr : kept.metadata.data();
  made.flags = kept.flags;
  return parts_type::hand_over(std::move(parts), made);
}

c_array export_array(const array& column, std::span<const array> children = {}) {
  using parts_type = exported<c_array, array>;
  auto parts = std::make_unique<parts_type>(parts_type{column});
  for (const array& child : children) {
    c_array made = export_array(child);
    parts->children.emplace_back(made);
  }
  if (column.dictionary)
    static_cast<c_array&>(parts->dictionary) = export_array(*column.dictionary);
  c_array made{};
  made.length = static_cast<std::int64_t>(column.length);
  made.null_count = column.null_count;
  made.offset = static_cast<std::int64_t>(column.offset);
  made.buffer_count = std::ssize(column.buffers);
  made.buffers = parts->data.buffers.data();
  return parts_type::hand_over(std::move(parts), made);
}

struct exported_stream {
  std::shared_ptr<const table> rows;
  std::size_t next = 0;

  static int run(c_stream* stream, auto step) noexcept {
    try {
      step(*static_cast<exported_stream*>(stream->owner));
      return 0;
    } catch (const std::bad_alloc&) {
      return ENOMEM;
    }
  }

  c_array take_batch() {
    if (next == rows->batches.size()) return {};
    const batch& taken = rows->batches[next++];
    return export_array({.length = taken.rows, .buffers = {nullptr}}, taken.columns);
  }
};

}  // namespace

stream_reader::stream_reader(c_stream& stream, std::string name)
    : stream_(stream), name_(std::move(name)) {
  if (stream_.release == nullptr)
    throw input_error({name_}, "its stream has been read already", "Make a new one.");
  held<c_schema> schema;
  check(stream_.get_schema(&stream_, &schema));
  has_structs_ = std::string_view(schema.format) == "+s";
  if (!has_structs_) fields_.push_back(import_field(schema));
  for (const c_schema* child : std::span(schema.children, has_structs_ ? schema.child_count : 0))
    fields_.push_back(import_field(*child));
}

void stream_reader::check(int status) {
  if (status == 0) return;
  const char* message = stream_.get_last_error(&stream_);
  throw input_error(
      {name_},
      "its stream failed: " + (message != nullptr ? message : detail::system_message(status)), "");
}

std::optional<batch> stream_reader::next() {
  const auto given = std::make_shared<held<c_array>>();
  check(stream_.get_next(&stream_, given.get()));
  if (given->release == nullptr) return std::nullopt;
  batch found{static_cast<std::size_t>(given->length)};
  if (!has_structs_) return batch{found.rows, {import_array(*given, given)}};
  if (given->null_count > 0)
    throw input_error({name_}, "some of its rows are null as a whole", "Leave those out.");
  for (const c_array* child : std::span(given->children, given->child_count)) {
    array& column = found.columns.emplace_back(import_array(*child, given));
    column.offset += given->offset;
    column.length = found.rows;
    if (column.null_count != 0) column.null_count = -1;
  }
  return found;
}

table stream_reader::read_all() {
  table all{fields_, {}};
  while (std::optional<batch> found = next()) {
    all.batches.push_back(std::move(*found));
    detail::interruption_scope::poll();
  }
  return all;
}

c_schema export_schema(const std::vector<field>& fields) {
  return export_field({"", type("+s")}, fields);
}

c_stream export_stream(std::shared_ptr<const table> rows) {
  return {
      .get_schema =
          [](c_stream* stream, c_schema* out) {
            return exported_stream::run(
                stream, [out](exported_stream& self) { *out = export_schema(self.rows->fields); });
          },
      .get_next =
          [](c_stream* stream, c_array* out) {
            return exported_stream::run(stream,
                                        [out](exported_stream& self) { *out = self.take_batch(); });
          },
      .get_last_error = [](c_stream* /*stream*/) { return "out of memory"; },
      .release =
          [](c_stream* stream) {
            delete static_cast<exported_stream*>(stream->owner);
            stream->release = nullptr;
          },
      .owner = new exported_stream{std::move(rows)},
  };
}

}  // namespace twinfold::arrow
