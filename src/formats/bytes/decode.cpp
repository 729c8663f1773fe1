#include "formats/bytes/decode.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <strings.h>

#include <algorithm>
#include <cerrno>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::pair<std::string_view, const char*> wide_marks[] = {
    {"\xFF\xFE\0\0"sv, "UTF-32LE"},
    {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {"\xFF\xFE"sv, "UTF-16LE"},
    {"\xFE\xFF"sv, "UTF-16BE"},
};

bool is_one_of(const std::string& name, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names,
                             [&](const char* each) { return strcasecmp(name.c_str(), each) == 0; });
}

/// What Windows saves under these names has more characters than the standard, and a backslash
/// where that has a yen sign. "latin-1" is Python's spelling.
std::string name_for_iconv(const std::string& encoding) {
  if (is_one_of(encoding, {"shift-jis", "shift_jis", "sjis"})) return "CP932";
  if (is_one_of(encoding, {"gb2312"})) return "GBK";
  if (is_one_of(encoding, {"euc-kr", "euc_kr", "euckr"})) return "CP949";
  return is_one_of(encoding, {"latin-1"}) ? "ISO-8859-1" : encoding;
}

using converter = std::unique_ptr<void, decltype(&iconv_close)>;

converter open_converter(const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", name_for_iconv(encoding).c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw usage_error(
        fmt::format("there is no encoding {}", quote_for_message(encoding)),
        "Give --encoding a name like windows-1252, shift-jis or gbk. `iconv -l` lists them.");
  return {opened, iconv_close};
}

class decoder final : public byte_filter {
 public:
  decoder(std::shared_ptr<byte_source> encoded, std::string encoding)
      : byte_filter(std::move(encoded)),
        encoding_(std::move(encoding)),
        converter_(open_converter(encoding_)) {}

  std::size_t produce(std::span<char> into) override {
    while (ready_.empty() && !has_ended_) convert();
    const std::size_t size = ready_.copy(into.data(), into.size());
    ready_.remove_prefix(size);
    return size;
  }

 private:
  void convert() {
    if (is_stuck_)
      fail(fmt::format("the bytes {} are not {}", bytes_at_fault(), printable(encoding_)));
    has_ended_ = needs_input_ && !fetch();
    if (has_ended_ && !input().empty())
      fail(fmt::format("it ends in the middle of a character of {}", printable(encoding_)));

    // iconv does not write to its input. With none, it gives up a character that it was holding.
    char* from = const_cast<char*>(input().data());
    std::size_t left = input().size();
    char* to = output_.data();
    std::size_t room = output_.size();
    const std::size_t status =
        iconv(converter_.get(), has_ended_ ? nullptr : &from, &left, &to, &room);
    const int code = status == ~std::size_t{0} ? errno : 0;
    consume(input().size() - left);
    is_stuck_ = code == EILSEQ;
    needs_input_ = code != E2BIG;
    ready_ = {output_.data(), to};
    line_feeds_ += static_cast<std::uint64_t>(std::ranges::count(ready_, '\n'));
  }

  std::string bytes_at_fault() const {
    std::string shown;
    for (const char byte : input().substr(0, 2))
      shown += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
    return shown;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw input_error(
        {inner().name(), line_feeds_ + 1}, cause,
        "Check that the file is whole, and give --encoding the one that it was saved in.");
  }

  std::string encoding_;
  converter converter_;
  std::vector<char> output_ = std::vector<char>(64 << 10);
  std::string_view ready_;
  std::uint64_t line_feeds_ = 0;
  bool needs_input_ = true;
  bool is_stuck_ = false;
  bool has_ended_ = false;
};

}  // namespace

void check_encoding(const std::string& encoding) {
  if (!encoding.empty()) open_converter(encoding);
}

decoded_text decode(std::shared_ptr<byte_source> bytes, const std::string& encoding) {
  const std::string_view start = bytes->head(4);
  std::string chosen = start.starts_with(utf8_mark) ? "" : encoding;
  const auto* wide = std::ranges::find_if(
      wide_marks, [&](const auto& each) { return start.starts_with(each.first); });
  if (wide != std::end(wide_marks)) chosen = wide->second;

  if (is_one_of(chosen, {"", "utf-8", "utf8"}))
    chosen = "UTF-8";
  else
    bytes = std::make_shared<byte_source>(std::make_unique<decoder>(std::move(bytes), chosen));
  const bool has_mark = bytes->head(utf8_mark.size()) == utf8_mark;
  return {std::move(bytes), std::move(chosen), has_mark ? utf8_mark.size() : 0};
}

}  // namespace twinfold::detail
