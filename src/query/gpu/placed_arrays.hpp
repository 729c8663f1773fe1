#pragma once
#include <vector>

#include "core/gpu/runtime.hpp"
#include "query/expr/group_key.hpp"
#include "query/expr/row_filter.hpp"
#include "query/finish/order_encoder.hpp"

namespace twinfold::gpu {

/// Copies what a query's filter and encoders view to the device, and keeps it there.
class placed_arrays {
 public:
  explicit placed_arrays(cudaStream_t on) : stream_(on) {}

  template <class T>
  side_data<T> operator()(side_data<T> items) {
    if (items.empty()) return {};
    constexpr std::size_t padding = 16;
    char* copy = arrays_.emplace_back(stream_).zeroed(items.size() * sizeof(T) + padding, stream_);
    upload(copy, items.data(), items.size() * sizeof(T), stream_);
    return {reinterpret_cast<const T*>(copy), items.size()};
  }

  detail::cell_rules operator()(const detail::cell_rules& rules) {
    return {(*this)(rules.missing_markers),
            (*this)(rules.date_format),
            rules.is_text_source,
            {(*this)(rules.zone.changes)}};
  }
  detail::row_filter operator()(const detail::row_filter& filter) {
    return {(*this)(filter.conditions), (*this)(filter.literals), (*this)(filter.texts),
            (*this)(filter.rules)};
  }
  detail::key_encoder operator()(const detail::key_encoder& encoder) {
    return {(*this)(encoder.keys),
            (*this)(encoder.rules),
            {(*this)(encoder.characters.page_numbers), (*this)(encoder.characters.pages)}};
  }
  detail::order_encoder operator()(const detail::order_encoder& encoder) {
    return {(*this)(encoder.keys), (*this)(encoder.terms), (*this)(encoder.missing_markers)};
  }

 private:
  cudaStream_t stream_;
  std::vector<device_array<char>> arrays_;
};

}  // namespace twinfold::gpu
