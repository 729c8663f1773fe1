#include "twinfold/io/output.hpp"

#include <cctype>
#include <filesystem>

#include "io/output_file.hpp"

namespace twinfold {
namespace {

format usual_format(const std::string& path, bool is_terminal) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (extension == ".tsv" || extension == ".tab") return format::tsv;
  if (extension == ".json") return format::json;
  return is_terminal ? format::table : format::csv;
}

}  // namespace

output::output(const std::string& path, std::optional<twinfold::format> chosen)
    : file_(std::make_unique<detail::output_file>(path)),
      format_(chosen.value_or(usual_format(path, file_->is_terminal()))) {}

output::output(output&&) noexcept = default;
output& output::operator=(output&&) noexcept = default;
output::~output() = default;

bool output::is_terminal() const { return file_->is_terminal(); }
void output::write(std::string_view text) { file_->write(text); }
void output::commit() { file_->commit(); }

}  // namespace twinfold
