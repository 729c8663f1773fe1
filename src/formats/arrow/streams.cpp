#include "formats/arrow/streams.hpp"

#include <cerrno>
#include <cstring>
#include <span>

#include "core/text.hpp"
#include "formats/arrow/field_metadata.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

bool is_table(const c_schema& schema, top_level holds) {
  return holds == top_level::table && std::string_view(schema.format) == "+s";
}

field import_field(const c_schema& schema) {
  field found{.name = schema.name != nullptr ? schema.name : "",
              .values = column_type(schema.format)};
  set_metadata(found, pairs_in(schema.metadata));
  if (const c_schema* values = schema.dictionary) {
    found.indices =
        std::exchange(found.values, column_type(values->dictionary ? "?" : values->format));
    found.is_ordered = (schema.flags & c_schema::ordered) != 0;
  }
  return found;
}

std::vector<field> import_fields(const c_schema& schema, top_level holds) {
  if (!is_table(schema, holds)) return {import_field(schema)};
  std::vector<field> fields;
  for (const c_schema* child : std::span(schema.children, schema.child_count))
    fields.push_back(import_field(*child));
  return fields;
}

array import_array(const c_array& given, const std::shared_ptr<const void>& owner) {
  return {static_cast<std::size_t>(given.length),
          static_cast<std::size_t>(given.offset),
          given.null_count,
          std::vector<const void*>(given.buffers, given.buffers + given.buffer_count),
          given.dictionary != nullptr
              ? std::make_shared<const array>(import_array(*given.dictionary, owner))
              : nullptr,
          owner,
          given.child_count != 0};
}

batch import_batch(const std::shared_ptr<const c_device_array>& given, bool has_structs,
                   const std::string& name) {
  batch found{static_cast<std::size_t>(given->length)};
  if (given->device_type == c_device::cuda || given->device_type == c_device::cuda_managed)
    found.gpu = static_cast<int>(given->device_id);
  else if (given->device_type != c_device::cpu && given->device_type != c_device::cuda_host)
    throw input_error({name}, "it is on a device that is neither the CPU nor an NVIDIA GPU",
                      "Copy it to one of those.");
  if (given->sync_event != nullptr) gpu::wait_for_event(given->sync_event);
  if (!has_structs) {
    found.columns.push_back(import_array(*given, given));
    return found;
  }
  if (given->null_count > 0)
    throw input_error({name}, "some of its rows are null as a whole", "Leave those out.");
  for (const c_array* child : std::span(given->children, given->child_count)) {
    if (child->length < given->offset + given->length)
      throw misfit(name, "a column is shorter than the batch");
    array& column = found.columns.emplace_back(import_array(*child, given));
    column.offset += given->offset;
    column.length = found.rows;
    if (column.null_count != 0) column.null_count = -1;
  }
  return found;
}

template <class Stream>
batch_stream import_any(Stream& given, const std::string& name, top_level holds) {
  const auto stream = std::make_shared<held<Stream>>(given);
  if (stream->release == nullptr)
    throw input_error({name}, "its stream has been read already", "Make a new one.");
  const auto check = [stream, name](int status) {
    if (status == 0) return;
    const char* message = stream->get_last_error(stream.get());
    throw input_error(
        {name}, "its stream failed: " + (message != nullptr ? message : system_message(status)),
        "");
  };
  held<c_schema> schema;
  check(stream->get_schema(stream.get(), &schema));
  const auto next = [=, has_structs = is_table(schema, holds)]() -> std::optional<batch> {
    const auto array = std::make_shared<held<c_device_array>>();
    array->device_type = c_device::cpu;
    check(stream->get_next(stream.get(), array.get()));
    if (array->release == nullptr) return std::nullopt;
    return import_batch(array, has_structs, name);
  };
  return {import_fields(schema, holds), next, std::is_same_v<Stream, c_device_stream>};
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
    static_cast<c_schema&>(parts->dictionary) = export_field({.name = "", .values = column.values});
  const field& kept = parts->data;
  c_schema made{};
  made.format = (kept.indices ? *kept.indices : kept.values).format.c_str();
  made.name = kept.name.c_str();
  made.metadata = kept.metadata.empty() ? nullptr : kept.metadata.data();
  made.flags =
      children.empty() ? c_schema::nullable | (kept.is_ordered ? c_schema::ordered : 0) : 0;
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

batch_stream import_stream(c_stream& stream, const std::string& name, top_level holds) {
  return import_any(stream, name, holds);
}

batch_stream import_stream(c_device_stream& stream, const std::string& name, top_level holds) {
  return import_any(stream, name, holds);
}

batch_stream import_array(const c_schema& schema, c_device_array& array, const std::string& name,
                          top_level holds) {
  if (array.release == nullptr)
    throw input_error({name}, "its array has been taken already", "Make a new one.");
  std::optional only = import_batch(std::make_shared<const held<c_device_array>>(array),
                                    is_table(schema, holds), name);
  return {import_fields(schema, holds),
          [only]() mutable { return std::exchange(only, std::nullopt); }, true};
}

c_schema export_schema(const std::vector<field>& fields) {
  return export_field({"", column_type("+s")}, fields);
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
