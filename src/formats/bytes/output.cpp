#include "twinfold/io/output.hpp"

#include "formats/bytes/destination.hpp"

namespace twinfold {

output::output(const std::string& path, std::optional<twinfold::format> chosen)
    : destination_(std::make_unique<detail::destination>(path, chosen)),
      format_(destination_->format()) {}

output::output(output&&) noexcept = default;
output& output::operator=(output&&) noexcept = default;
output::~output() = default;

bool output::is_terminal() const { return destination_->is_terminal(); }
void output::write(std::string_view text) { destination_->write(text); }
void output::commit() { destination_->commit(); }

void remove_unfinished_outputs() noexcept { detail::temporary_name::remove_all(); }

}  // namespace twinfold
