#include "commands.hpp"
#include "reading_options.hpp"
#include "table_command.hpp"
#include "twinfold/jobs/count.hpp"

namespace twinfold::cli {
namespace {

constexpr const char* count_examples = R"(Examples:
  twinfold count --words --ignore-case --strip-punctuation --top 20 < book.txt
  cut -d' ' -f1 access.log | twinfold count -o visitors.csv)";

class count_command : public table_command {
 public:
  help_text help() const override {
    return {"count",
            "How often each line or word occurs, most frequent first",
            count_examples,
            {"--words", "--ignore-case", "--strip-punctuation", "--top", "--output"}};
  }

  void add_options(CLI::App& parser) override {
    option_adder reading(parser, "Reading");
    reading.flag("--words", "Count words, not lines", [&] { options_.words = true; });
    reading.flag("--ignore-case", "Fold the case, as Unicode defines that",
                 [&] { options_.ignore_case = true; });
    reading.flag("--strip-punctuation", "Take it from the ends of words",
                 [&] { options_.strip_punctuation = true; });
    add_encoding_option(reading, options_.text.encoding);
    add_common_options(parser, output_options{options_.sort, options_.limit, options_.top, places_,
                                              options_.sharded});
  }

 private:
  report make_report(std::vector<source> sources, const context& ctx) const override {
    return count(std::move(sources), options_, ctx);
  }

  count_options options_;
  std::optional<unsigned> places_;  // Whole numbers round to themselves.
};

}  // namespace

std::unique_ptr<command> make_count_command() { return std::make_unique<count_command>(); }

}  // namespace twinfold::cli
