#include "twinfold/io/frame.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "formats/arrow/frame_source.hpp"
#include "formats/arrow/streams.hpp"

namespace twinfold {

frame::frame(const executor& where) : stream_(where.stream()) {
  if (where.is_gpu()) gpu_ = gpu::place_of(stream_).device;
}

frame& frame::add(named_array added, std::size_t size) {
  if (!arrays_.empty() && size != rows_)
    throw usage_error(
        fmt::format("column {} has {}, but the first has {}", detail::quote_for_message(added.name),
                    detail::counted(size, "row"), rows_),
        "Give all columns one length.");
  arrays_.push_back(std::move(added));
  rows_ = size;
  return *this;
}

frame::operator source() const {
  const std::string name = "<frame>";
  std::vector<std::string> names;
  names.reserve(arrays_.size());
  for (const named_array& each : arrays_) names.push_back(each.name);
  const auto load = [all = *this](std::size_t column) {
    const named_array& wanted = all.arrays_[column];
    return arrow::stream_of_array(detail::column_type({&wanted.format, 1}),
                                  {.length = all.rows_, .buffers = {nullptr, wanted.values}},
                                  all.gpu_);
  };
  arrow::table_access access = arrow::access_columns(std::move(names), rows_, load, name);
  if (gpu_) access.place = {*gpu_, stream_};
  return arrow::frame_source(std::move(access), name);
}

source arrow_stream(ArrowArrayStream* stream, const std::string& name) {
  return arrow::frame_source(
      arrow::access_stream(arrow::import_stream(*reinterpret_cast<arrow::c_stream*>(stream), name),
                           name),
      name);
}

source arrow_stream(ArrowDeviceArrayStream* stream, const std::string& name) {
  return arrow::frame_source(
      arrow::access_stream(
          arrow::import_stream(*reinterpret_cast<arrow::c_device_stream*>(stream), name), name),
      name);
}

}  // namespace twinfold
