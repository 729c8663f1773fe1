#pragma once
#include <cstdint>
#include <stdexcept>
#include <string>

namespace twinfold {

/// The base of all that Twinfold throws. `what()` gives the place, the cause and the remedy.
class error : public std::runtime_error {
 public:
  error(const std::string& cause, const std::string& remedy) : error({}, cause, remedy) {}

  const std::string& cause() const { return cause_; }
  const std::string& remedy() const { return remedy_; }

 protected:
  error(const std::string& place, const std::string& cause, const std::string& remedy);

 private:
  std::string cause_;
  std::string remedy_;
};

/// A place in an input, as an editor counts it: from 1, and 0 where it does not apply.
struct source_position {
  std::string file;
  std::uint64_t line = 0;
  std::uint64_t character = 0;
};

/// An input cannot be read, or holds something that the job cannot accept.
class input_error : public error {
 public:
  input_error(source_position where, const std::string& cause, const std::string& remedy);

  const source_position& where() const { return where_; }

 private:
  source_position where_;
};

/// An option or argument is wrong, whatever the input holds.
class usage_error : public error {
 public:
  using error::error;
};

/// A GPU that was asked for is absent, or failed.
class device_error : public error {
 public:
  using error::error;
};

/// A result or a temporary file could not be written.
class output_error : public error {
 public:
  using error::error;
};

}  // namespace twinfold
