// What the writers of text share: their parts are rows in the form of a `table_writer`.
#pragma once
#include "core/text.hpp"
#include "formats/batch_writer.hpp"
#include "formats/result_writer.hpp"

namespace twinfold::detail {

class formatting_writer : public result_writer {
 public:
  /// `output` may be empty for `format::table`, if nothing is ever written to that.
  formatting_writer(format chosen, const std::vector<output_column>& columns,
                    const zone_rules& zones, sink output)
      : table_(chosen, columns, std::move(output)), formatter_(columns, zones) {}

  std::unique_ptr<part_encoder> make_encoder() const final {
    return std::make_unique<encoder>(*this);
  }

 protected:
  table_writer& table() { return table_; }

  /// The rows of a part in `format::table`. Each has printable cells between tabs.
  static std::vector<std::string_view> rows_in(std::string_view encoded) {
    if (encoded.empty()) return {};
    return split(encoded.substr(0, encoded.size() - 1), '\n');
  }

 private:
  class encoder final : public part_encoder {
   public:
    explicit encoder(const formatting_writer& writer)
        : rows_(writer.table_), formatter_(writer.formatter_) {}

    void add_rows(const column_batch& batch) override { formatter_.add_rows(batch, rows_); }
    std::string_view encoded() const override { return rows_.formatted(); }
    void clear() override { rows_.clear(); }
    encoding_notes notes() const override { return {rows_.is_utf8()}; }

   private:
    row_buffer rows_;
    const batch_writer& formatter_;
  };

  table_writer table_;
  batch_writer formatter_;
};

}  // namespace twinfold::detail
