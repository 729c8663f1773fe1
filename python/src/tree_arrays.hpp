// The arrays that the trees take, which the package has made contiguous and of the right types.
#pragma once
#include <span>

#include "arrays.hpp"
#include "twinfold/trees/train.hpp"

namespace twinfold::python {

/// A view of any shape's items, or of none for None.
template <class T>
class held_items {
 public:
  held_items() = default;
  explicit held_items(nb::handle given) {
    if (!given.is_none()) array_ = nb::cast<nb::ndarray<T, nb::c_contig>>(given, false);
  }

  const nb::ndarray<T, nb::c_contig>& array() const { return array_; }
  std::span<T> view() const {
    return array_.is_valid() ? std::span(array_.data(), array_.size()) : std::span<T>();
  }

 private:
  nb::ndarray<T, nb::c_contig> array_;
};

/// From a matrix, or a tuple of a CSR matrix's starts, columns, values and width.
class held_features {
 public:
  explicit held_features(nb::handle given) {
    if (!nb::isinstance<nb::tuple>(given)) {
      values_ = held_items<const float>(given);
      dense = {values_.array().data(), values_.array().shape(0), values_.array().shape(1)};
      return;
    }
    starts_ = held_items<const std::int64_t>(given[0]);
    columns_ = held_items<const std::int32_t>(given[1]);
    values_ = held_items<const float>(given[2]);
    sparse = {starts_.view(), columns_.view(), values_.view(), nb::cast<std::size_t>(given[3])};
  }

  const auto& array() const { return values_.array(); }

  matrix_view<const float> dense;
  std::optional<trees::sparse_matrix_view> sparse;

 private:
  held_items<const std::int64_t> starts_;
  held_items<const std::int32_t> columns_;
  held_items<const float> values_;
};

using feature_list = std::vector<std::pair<std::string, std::optional<std::vector<std::string>>>>;

}  // namespace twinfold::python
