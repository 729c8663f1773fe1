#include "formats/result_writer.hpp"

#include "formats/arrow/result_builder.hpp"
#include "formats/formatting_writer.hpp"
#include "formats/parquet/file_writer.hpp"

namespace twinfold::detail {
namespace {

class text_writer final : public formatting_writer {
 public:
  using formatting_writer::formatting_writer;

  void measure(const std::function<void()>& write_all) override { table().measure(write_all); }
  void write(std::string_view encoded) override { table().write(encoded); }
  void finish() override { table().finish(); }
};

class parquet_writer final : public result_writer {
 public:
  parquet_writer(const std::vector<output_column>& columns, const settings& chosen, sink output)
      : typed_(chosen.types ? chosen.types() : std::vector<arrow::result_column>()),
        file_(fields_of(columns), std::move(output), chosen.threads, chosen.scratch) {}

  std::unique_ptr<part_encoder> make_encoder() const override {
    return std::make_unique<encoder>(*this);
  }
  void write(std::string_view encoded) override { file_.write(encoded); }
  void finish() override { file_.finish(); }

 private:
  class encoder final : public part_encoder {
   public:
    explicit encoder(const parquet_writer& writer) : writer_(writer) {}

    void add_rows(const column_batch& batch) override {
      if (writer_.typed_.empty() || batch.rows == 0) return writer_.file_.encode(batch, rows_);
      arrow::batch_builder part(writer_.typed_, batch.rows, {}, {});
      part.append(batch);
      arrow::result_builder builder(writer_.typed_);
      builder.add(std::move(part));
      notes_.rounded_columns.insert(builder.rounded_columns().begin(),
                                    builder.rounded_columns().end());
      const arrow::table typed = std::move(builder).finish();
      std::vector<column_view> views(typed.fields.size());
      for (std::size_t i = 0; i < views.size(); ++i)
        views[i] = arrow::view_of(typed.fields[i], typed.batches[0].columns[i]);
      writer_.file_.encode({batch.rows, views.data(), views.size()}, rows_);
    }
    std::string_view encoded() const override { return rows_.view(); }
    void clear() override { rows_.clear(); }
    encoding_notes notes() const override { return notes_; }

   private:
    const parquet_writer& writer_;
    byte_buffer rows_;
    encoding_notes notes_;
  };

  std::vector<field> fields_of(const std::vector<output_column>& columns) {
    std::vector<field> fields;
    for (arrow::result_column& column : typed_) {
      // Only an ordered one is needed, to look up its places.
      if (!column.made.is_ordered) {
        column.made.indices.reset();
        column.dictionary.reset();
      }
      fields.push_back(column.made);
    }
    for (std::size_t i = fields.size(); i < columns.size(); ++i)
      fields.push_back(columns[i].source);
    return fields;
  }

  std::vector<arrow::result_column> typed_;
  parquet::file_writer file_;
};

}  // namespace

std::unique_ptr<result_writer> make_writer(format chosen, const std::vector<output_column>& columns,
                                           const result_writer::settings& settings,
                                           result_writer::sink output) {
  if (chosen == format::parquet)
    return std::make_unique<parquet_writer>(columns, settings, std::move(output));
  return std::make_unique<text_writer>(chosen, columns, settings.zones, std::move(output));
}

}  // namespace twinfold::detail
