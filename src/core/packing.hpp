// Values as bytes, for another rank of the same build: plain objects, and strings, containers,
// pairs and optionals of those.
#pragma once
#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace twinfold::detail {

class packer {
 public:
  void operator()(const auto&... values) { (add(values), ...); }

  const std::string& bytes() const { return bytes_; }

 private:
  template <class T>
  void add(const T& value) {
    if constexpr (requires { value.has_value(); }) {
      add(value.has_value());
      if (value) add(*value);
    } else if constexpr (requires { value.first, value.second; }) {
      (*this)(value.first, value.second);
    } else if constexpr (requires { value.size(); }) {
      add(value.size());
      for (const auto& item : value) add(item);
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }

  std::string bytes_;
};

std::string packed(const auto&... values) {
  packer out;
  out(values...);
  return out.bytes();
}

/// Reads what a `packer` wrote, but for optionals, into values of the same types.
class unpacker {
 public:
  explicit unpacker(std::string_view bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (take(values), ...); }

  bool is_done() const { return rest_.empty(); }

 private:
  template <class T>
  void take(T& value) {
    if constexpr (requires { value.first, value.second; }) {
      (*this)(value.first, value.second);
    } else if constexpr (requires { typename T::mapped_type; }) {
      take_items<std::pair<typename T::key_type, typename T::mapped_type>>(value);
    } else if constexpr (requires { value.size(); }) {
      take_items<typename T::value_type>(value);
    } else {
      std::memcpy(&value, rest_.data(), sizeof value);
      rest_.remove_prefix(sizeof value);
    }
  }

  template <class Item>
  void take_items(auto& container) {
    std::size_t count = 0;
    for (take(count), container.clear(); count != 0; --count) {
      Item item{};
      take(item);
      container.insert(container.end(), std::move(item));
    }
  }

  std::string_view rest_;
};

}  // namespace twinfold::detail
