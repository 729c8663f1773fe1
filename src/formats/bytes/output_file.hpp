#pragma once
#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "core/descriptor.hpp"
#include "formats/bytes/temporary_name.hpp"

namespace twinfold::detail {

/// An open descriptor, a pipe, a device, or a file that takes its name only once it is whole.
/// Its calls throw output_error.
class output_file {
 public:
  /// "-" is standard output.
  explicit output_file(const std::string& path);

  bool is_terminal() const;
  void write(std::string_view text);
  /// Waits until a draft is on its disk, which `commit` then need not.
  void sync();
  void commit();

 private:
  void open_draft(const std::string& folder, mode_t mode);
  /// Returns false where the target cannot be replaced, but only written.
  bool rename_draft();
  void copy_draft();
  [[noreturn]] void throw_failure() const;

  std::string name_;
  descriptor file_;
  std::string target_;  // Set where `commit` must put the file in place.
  bool can_rename_ = true;
  std::optional<temporary_name> temporary_;  // Set while the file has another name.
};

}  // namespace twinfold::detail
