#pragma once
#include <map>
#include <memory>

#include "formats/arrow/cell_printer.hpp"
#include "formats/arrow/dictionary.hpp"
#include "formats/arrow/streams.hpp"

namespace twinfold::arrow {

/// A stream as the input of one run.
class stream_source final : public detail::typed_source {
 public:
  stream_source(stream_reader reader, zone_rules zones);

  const std::vector<field>& fields() const { return reader_.fields(); }

  // These two are for after the run.
  std::vector<std::size_t> columns_used() const;
  /// All that the dictionaries of a key column have held.
  const dictionary& dictionary_of(std::size_t column) const { return keys_.at(column).merged; }

  std::vector<detail::typed_column> columns() const override;
  void start(std::span<const detail::cell_request> cells) override;
  std::shared_ptr<const detail::typed_batch> next() override;

 private:
  class printed_batch;

  struct encoded_key {
    dictionary merged;
    std::shared_ptr<const array> latest;
  };

  void merge_dictionaries(const batch& rows);

  stream_reader reader_;
  zone_rules zones_;
  std::map<std::pair<std::size_t, detail::cell_form>, cell_printer> printers_;
  std::map<std::size_t, encoded_key> keys_;
};

}  // namespace twinfold::arrow
