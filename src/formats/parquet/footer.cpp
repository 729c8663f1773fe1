#include "formats/parquet/footer.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "twinfold/core/detail/bits.hpp"

namespace twinfold::parquet {

using namespace detail;

namespace {

/// The footer's size, and the magic once more.
constexpr std::size_t trailer_size = 8;

/// Nothing unless `tail` ends as a file of that size and that magic would.
std::optional<std::size_t> footer_size_in(std::string_view tail, std::uint64_t file_size,
                                          std::string_view expected) {
  if (file_size < magic.size() + trailer_size || !tail.ends_with(expected)) return std::nullopt;
  const std::size_t size = copy_object<std::uint32_t>(tail.data() + tail.size() - trailer_size);
  return size <= file_size - magic.size() - trailer_size ? std::optional(size) : std::nullopt;
}

}  // namespace

bool is_parquet(byte_source& bytes) {
  // No header of a table goes on with a control character, and the first page or footer does.
  const std::string_view start = bytes.head(magic.size() + 1);
  if (start.starts_with(magic)) return start.ends_with('\x15');
  return start.starts_with(encrypted_magic) && bytes.size() &&
         footer_size_in(bytes.tail(), *bytes.size(), encrypted_magic);
}

footer read_footer(byte_source& file, std::size_t most_bytes) {
  const std::uint64_t file_size = file.size().value();
  const std::string tail = file.tail();
  if (footer_size_in(tail, file_size, encrypted_magic))
    throw fault{"this Parquet file is encrypted", "Decrypt it with the program that has its keys."};
  if (!tail.ends_with(magic)) {
    if (magic.starts_with(file.head(magic.size())))
      throw fault{"this Parquet file is cut off: it has no footer",
                  "Copy it again, or wait until its writer has closed it."};
    throw fault{"this is not Parquet, as the first file is", "Give files of one format."};
  }
  const std::optional<std::size_t> size = footer_size_in(tail, file_size, magic);
  if (!size) throw_damaged("its footer claims to be longer than it is");
  if (*size > most_bytes)
    throw fault{
        fmt::format("its footer has {}, and may have {}", size_text(*size), size_text(most_bytes)),
        "Raise --memory, or write the table as several files."};

  footer found{{}, file_size - trailer_size - *size};
  if (*size + trailer_size <= tail.size()) {
    found.bytes = tail.substr(tail.size() - trailer_size - *size, *size);
  } else {
    found.bytes.resize(*size);
    file.read(found.start, found.bytes);
  }
  return found;
}

input_error error_of(const fault& found, const std::string& file, const std::string& place) {
  return {{file}, place.empty() ? found.cause : place + ": " + found.cause, found.remedy};
}

}  // namespace twinfold::parquet
