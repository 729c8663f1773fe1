#include "tables.hpp"

#include <nanobind/ndarray.h>

#include "formats/arrow/flat_columns.hpp"
#include "formats/arrow/table_text.hpp"

namespace twinfold::python {
namespace {

constexpr const char* stream_label = "arrow_array_stream";
constexpr std::size_t all_rows = ~std::size_t{0};

template <class T>
using flat_array = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class Struct>
nb::capsule capsule_of(Struct made, const char* label) {
  return {static_cast<Struct*>(new arrow::held<Struct>(made)), label, [](void* kept) noexcept {
            delete static_cast<arrow::held<Struct>*>(static_cast<Struct*>(kept));
          }};
}

template <class T>
std::span<T> room_for(const shared_table& table, std::size_t column, const flat_array<T>& out) {
  if (column >= table.rows->fields.size() || out.size() != table.rows->rows())
    throw nb::index_error();
  return {out.data(), out.size()};
}

nb::list describe_fields(const shared_table& table) {
  constexpr const char* kinds[] = {"number", "flag", "moment", "text", "other"};
  nb::list fields;
  for (const arrow::field& each : table.rows->fields)
    fields.append(nb::make_tuple(to_str(each.name), kinds[static_cast<int>(each.values.kind())],
                                 each.values.format, each.indices.has_value()));
  return fields;
}

nb::list codes(const shared_table& table, std::size_t column, const flat_array<std::int64_t>& out) {
  const std::span room = room_for(table, column, out);
  nb::list values;
  for (const std::string& value :
       without_gil([&] { return copy_codes(*table.rows, column, zone_offset, room); }))
    values.append(nb::bytes(value.data(), value.size()));
  return values;
}

nb::str to_string(const shared_table& table, nb::dict options) {
  const keywords given(std::move(options));
  const format chosen = format_in(given).value_or(format::csv);
  const auto most_rows = given.get("rows", all_rows);
  std::string text;
  without_gil([&] {
    write_text(*table.rows, chosen, most_rows, zone_offset,
               [&](std::string_view part) { text += part; });
  });
  return to_str(text);
}

void write(const shared_table& table, const nb::bytes& path, nb::dict options) {
  const std::optional<format> chosen = format_in(keywords(std::move(options)));
  without_gil([&, name = std::string(view_of(path))] {
    output destination(name, chosen);
    write_text(*table.rows, destination.format(), all_rows, zone_offset,
               [&](std::string_view part) { destination.write(part); });
    destination.commit();
  });
}

}  // namespace

arrow::stream_reader reader_of(nb::handle capsule, std::string name) {
  void* stream = PyCapsule_GetPointer(capsule.ptr(), stream_label);
  if (stream == nullptr) throw nb::python_error();
  return {*static_cast<arrow::c_stream*>(stream), std::move(name)};
}

int zone_offset(const std::string& zone, std::int64_t seconds) {
  const nb::gil_scoped_acquire held;
  return nb::cast<int>(nb::module_::import_("twinfold._zones").attr("offset_at")(zone, seconds));
}

std::optional<format> format_in(const keywords& given) {
  std::optional<format> chosen;
  given.choose<format>("format",
                       {{"csv", format::csv},
                        {"tsv", format::tsv},
                        {"json", format::json},
                        {"table", format::table},
                        {"excel", format::excel}},
                       chosen);
  return chosen;
}

void bind_tables(nb::module_& module) {
  nb::class_<shared_table>(module, "Table")
      .def_static("read",
                  [](nb::handle capsule, std::string name) {
                    arrow::stream_reader reader = reader_of(capsule, std::move(name));
                    return shared_table{std::make_shared<const arrow::table>(
                        without_gil([&] { return reader.read_all(); }))};
                  })
      .def("rows", [](const shared_table& table) { return table.rows->rows(); })
      .def("fields", describe_fields)
      .def("schema",
           [](const shared_table& table) {
             return capsule_of(export_schema(table.rows->fields), "arrow_schema");
           })
      .def("stream",
           [](const shared_table& table) {
             return capsule_of(export_stream(table.rows), stream_label);
           })
      .def("floats",
           [](const shared_table& table, std::size_t column, const flat_array<double>& out) {
             without_gil([&] { copy_floats(*table.rows, column, room_for(table, column, out)); });
           })
      .def("integers",
           [](const shared_table& table, std::size_t column, const flat_array<std::int64_t>& out) {
             return without_gil(
                 [&] { return copy_integers(*table.rows, column, room_for(table, column, out)); });
           })
      .def("codes", codes)
      .def("to_string", to_string)
      .def("write", write);
}

}  // namespace twinfold::python
