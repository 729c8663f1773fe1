#include "tables.hpp"

#include <nanobind/ndarray.h>

#include "formats/arrow/flat_columns.hpp"
#include "formats/arrow/write_table.hpp"
#include "formats/bytes/destination.hpp"
#include "frames.hpp"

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
std::span<T> room_for(const arrow::table& rows, std::size_t column, const flat_array<T>& out) {
  if (column >= rows.fields.size() || out.size() != rows.rows()) throw nb::index_error();
  return {out.data(), out.size()};
}

const char* kind_of(const arrow::column_type& type) {
  if (type.stored == detail::storage::other) return "other";
  if (type.is_text()) return "text";
  if (type.means == detail::meaning::flag) return "flag";
  return type.is_temporal() && type.means != detail::meaning::period ? "time" : "number";
}

/// What `Table.array` holds.
struct placed_array {
  arrow::flat_array flat;
  std::optional<int> gpu;

  nb::ndarray<> capsule() const {
    using code = nb::dlpack::dtype_code;
    const detail::storage stored = flat.type.stored;
    const code kind = stored == detail::storage::floats            ? code::Float
                      : stored == detail::storage::signed_integers ? code::Int
                                                                   : code::UInt;
    const nb::capsule owner(new arrow::flat_array(flat), [](void* kept) noexcept {
      delete static_cast<arrow::flat_array*>(kept);
    });
    return {const_cast<void*>(flat.values.get()),
            {flat.size},
            owner,
            {},
            {static_cast<std::uint8_t>(kind), static_cast<std::uint8_t>(8 * flat.type.width), 1},
            gpu ? nb::device::cuda::value : nb::device::cpu::value,
            gpu.value_or(0)};
  }
};

placed_array array_of(shared_table& table, std::size_t column) {
  if (column >= table.rows().fields.size()) throw nb::index_error();
  const auto place = table.place();
  return {without_gil([&] { return arrow::flatten(table.rows(), column, place); }),
          place ? std::optional(place->device) : std::nullopt};
}

nb::list describe_fields(shared_table& table) {
  nb::list fields;
  for (const arrow::field& each : table.rows().fields)
    fields.append(nb::make_tuple(to_str(each.name), kind_of(each.values), each.values.format,
                                 each.indices.has_value()));
  return fields;
}

nb::list codes(shared_table& table, std::size_t column, const flat_array<std::int64_t>& out) {
  const arrow::table& rows = *table.on_host();
  const std::span room = room_for(rows, column, out);
  nb::list values;
  for (const std::string& value :
       without_gil([&] { return copy_codes(rows, column, zone_offset, room); }))
    values.append(nb::bytes(value.data(), value.size()));
  return values;
}

nb::str to_string(shared_table& table, nb::dict options) {
  const keywords given(std::move(options));
  const format chosen = format_in(given).value_or(format::csv);
  if (chosen == format::parquet)
    throw usage_error("Parquet is not text", "Call write with a path instead.");
  const auto most_rows = given.get("rows", all_rows);
  const arrow::table& rows = *table.on_host();
  std::string text;
  without_gil([&] {
    write_table(rows, chosen, most_rows, zone_offset, [&](std::string_view part) { text += part; });
  });
  return to_str(text);
}

/// Returns a warning, or nothing.
nb::str write(shared_table& table, const nb::bytes& path, nb::dict options) {
  const std::optional<format> chosen = format_in(keywords(std::move(options)));
  const arrow::table& rows = *table.on_host();
  return to_str(without_gil([&, name = std::string(view_of(path))] {
    output destination(name, chosen);
    write_table(rows, destination.format(), all_rows, zone_offset,
                [&](std::string_view part) { destination.write(part); });
    destination.commit();
    return destination_of(destination).warning();
  }));
}

}  // namespace

// The caller's stream may be gone when the table is next used, and all its work is done.
shared_table::shared_table(detail::arrow_result result)
    : rows_(std::make_shared<const arrow::table>(std::move(result.rows))), place_(result.place) {
  if (place_) place_->stream = nullptr;
}

const std::shared_ptr<const arrow::table>& shared_table::on_host() {
  if (!on_host_)
    on_host_ = place_ ? std::make_shared<const arrow::table>(copy_to_host(*rows_, nullptr)) : rows_;
  return on_host_;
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
                        {"jsonl", format::jsonl},
                        {"table", format::table},
                        {"markdown", format::markdown},
                        {"excel", format::excel},
                        {"parquet", format::parquet}},
                       chosen);
  return chosen;
}

void bind_tables(nb::module_& module) {
  nb::class_<placed_array>(module, "FlatArray")
      .def("capsule", &placed_array::capsule)
      .def("gpu", [](const placed_array& array) { return array.gpu; });
  nb::class_<shared_table>(module, "Table")
      .def_static("read",
                  [](nb::handle capsule, const std::string& name) {
                    const arrow::batch_stream stream =
                        import_exported(capsule, name, arrow::top_level::table);
                    return shared_table(
                        {without_gil([&] { return read_all(stream, name); }), std::nullopt});
                  })
      .def("rows", [](shared_table& table) { return table.rows().rows(); })
      .def("fields", describe_fields)
      .def("schema",
           [](shared_table& table) {
             return capsule_of(arrow::export_schema(table.rows().fields), "arrow_schema");
           })
      .def("stream",
           [](shared_table& table) {
             return capsule_of(arrow::export_stream(table.on_host()), stream_label);
           })
      .def("floats",
           [](shared_table& table, std::size_t column, const flat_array<double>& out) {
             const arrow::table& rows = *table.on_host();
             without_gil([&] { copy_floats(rows, column, room_for(rows, column, out)); });
           })
      .def("integers",
           [](shared_table& table, std::size_t column, const flat_array<std::int64_t>& out) {
             const arrow::table& rows = *table.on_host();
             return without_gil(
                 [&] { return copy_integers(rows, column, room_for(rows, column, out)); });
           })
      .def("codes", codes)
      .def("array", array_of)
      .def("to_string", to_string)
      .def("write", write);
}

}  // namespace twinfold::python
