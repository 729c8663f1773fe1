// The structs of Arrow's C data, stream and device interfaces, whose layout never changes.
#pragma once
#include <cstdint>
#include <utility>

namespace twinfold::arrow {

struct c_schema {
  static constexpr std::int64_t ordered = 1, nullable = 2;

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

enum class c_device : std::int32_t {
  unset = 0,
  cpu = 1,
  cuda = 2,
  cuda_host = 3,
  cuda_managed = 13
};

struct c_device_array : c_array {
  std::int64_t device_id;
  c_device device_type;
  void* sync_event;
  std::int64_t reserved[3];
};

struct c_device_stream {
  c_device device_type;
  int (*get_schema)(c_device_stream*, c_schema*);
  int (*get_next)(c_device_stream*, c_device_array*);
  const char* (*get_last_error)(c_device_stream*);
  void (*release)(c_device_stream*);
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
