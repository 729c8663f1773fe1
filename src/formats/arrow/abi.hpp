// The structs of Arrow's C data interface and C stream interface, whose layout never changes.
#pragma once
#include <cstdint>
#include <utility>

namespace twinfold::arrow {

struct c_schema {
  static constexpr std::int64_t nullable = 2;

  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t child_count;
  c_schema** children;
  c_schema* dictionary;
  void (*release)(c_schema*);
  void* owner;
};

struct c_array {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t buffer_count;
  std::int64_t child_count;
  const void** buffers;
  c_array** children;
  c_array* dictionary;
  void (*release)(c_array*);
  void* owner;
};

struct c_stream {
  int (*get_schema)(c_stream*, c_schema*);
  int (*get_next)(c_stream*, c_array*);
  const char* (*get_last_error)(c_stream*);
  void (*release)(c_stream*);
  void* owner;
};

/// One of those, released with its holder unless it has been moved out.
template <class Struct>
struct held : Struct {
  held() : Struct{} {}
  held(held&& other) noexcept : Struct(other.take()) {}
  explicit held(Struct& moved) : Struct(std::exchange(moved, Struct{})) {}
  ~held() {
    if (this->release != nullptr) this->release(this);
  }

  Struct take() { return std::exchange(static_cast<Struct&>(*this), Struct{}); }
};

}  // namespace twinfold::arrow
