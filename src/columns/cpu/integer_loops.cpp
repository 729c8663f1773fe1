// The compiler makes vectors of these loops, for each target.
#include "columns/cpu/integer_loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "columns/cpu/integer_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinfold::detail::HWY_NAMESPACE {
namespace {

word bound_all(const std::int64_t* units, std::size_t rows) {
  word bits = 0;
  for (std::size_t row = 0; row < rows; ++row)
    bits |= static_cast<word>(units[row] ^ units[row] >> 63);
  return bits + 1;
}

void add_all(scaled_integers a, scaled_integers b, std::size_t rows,
             std::int64_t* HWY_RESTRICT out) {
  for (std::size_t row = 0; row < rows; ++row)
    out[row] = a.units[row] * a.factor + b.units[row] * b.factor;
}

void multiply_all(const std::int64_t* a, const std::int64_t* b, std::size_t rows,
                  std::int64_t* HWY_RESTRICT out) {
  for (std::size_t row = 0; row < rows; ++row) out[row] = a[row] * b[row];
}

template <class Flag>
HWY_INLINE Flag flag_for(bool is_less, bool is_greater, unsigned accepted) {
  return is_less      ? static_cast<Flag>(accepted & 1)
         : is_greater ? static_cast<Flag>(accepted >> 2 & 1)
                      : static_cast<Flag>(accepted >> 1 & 1);
}

void compare_all(scaled_integers a, scaled_integers b, unsigned accepted, std::size_t rows,
                 std::int64_t* HWY_RESTRICT out) {
  for (std::size_t row = 0; row < rows; ++row) {
    const std::int64_t left = a.units[row] * a.factor;
    const std::int64_t right = b.units[row] * b.factor;
    out[row] = flag_for<std::int64_t>(left < right, right < left, accepted);
  }
}

void compare_all_with_range(const std::int64_t* units, std::int64_t least, std::int64_t most,
                            unsigned accepted, std::size_t rows, std::uint8_t* HWY_RESTRICT out) {
  for (std::size_t row = 0; row < rows; ++row)
    out[row] = flag_for<std::uint8_t>(units[row] < least, most < units[row], accepted);
}

}  // namespace
}  // namespace twinfold::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinfold::detail {

HWY_EXPORT(bound_all);
HWY_EXPORT(add_all);
HWY_EXPORT(multiply_all);
HWY_EXPORT(compare_all);
HWY_EXPORT(compare_all_with_range);

word bound_of(const std::int64_t* units, std::size_t rows) {
  return HWY_DYNAMIC_DISPATCH(bound_all)(units, rows);
}

void add_integers(scaled_integers a, scaled_integers b, std::size_t rows, std::int64_t* sums) {
  HWY_DYNAMIC_DISPATCH(add_all)(a, b, rows, sums);
}

void multiply_integers(const std::int64_t* a, const std::int64_t* b, std::size_t rows,
                       std::int64_t* products) {
  HWY_DYNAMIC_DISPATCH(multiply_all)(a, b, rows, products);
}

void compare_integers(scaled_integers a, scaled_integers b, unsigned accepted, std::size_t rows,
                      std::int64_t* flags) {
  HWY_DYNAMIC_DISPATCH(compare_all)(a, b, accepted, rows, flags);
}

void compare_with_range(const std::int64_t* units, std::int64_t least, std::int64_t most,
                        unsigned accepted, std::size_t rows, std::uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(compare_all_with_range)(units, least, most, accepted, rows, flags);
}

}  // namespace twinfold::detail
#endif
