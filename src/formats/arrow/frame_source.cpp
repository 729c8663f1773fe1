#include "formats/arrow/frame_source.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "core/text.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

/// One column's dictionary, for as long as its batches share it.
struct known_dictionary {
  std::shared_ptr<const array> values;  ///< Kept, so that no other can have its addresses.
  std::uint64_t id = 0;
  /// Of each value among the column's categories, once those have been asked for.
  std::vector<std::int32_t> places = {};
  std::vector<word> has_place = {};
};

/// What a chunk's views point into.
struct chunk_memory {
  batch rows;
  std::vector<std::shared_ptr<const void>> more = {};
};

class arrow_source final : public chunked_source {
 public:
  arrow_source(table_access access, std::string name, zone_rules zones)
      : access_(std::move(access)), name_(std::move(name)), zones_(std::move(zones)) {}

  const std::vector<std::string>& names() const override { return access_.names; }
  const field& field_at(std::size_t column) override {
    if (!fields_.contains(column)) fields_.emplace(column, access_.describe(column));
    return fields_.at(column);
  }
  std::optional<std::uint64_t> rows() const override { return access_.rows; }
  std::optional<gpu::array_place> on_gpu() const override { return access_.place; }
  zone_rules zones() const override { return zones_; }

  std::shared_ptr<const categories> categories_of(std::size_t column) override {
    if (categories_.contains(column)) return categories_.at(column);
    const auto added = categories_[column] = std::make_shared<categories>();
    dictionaries_.erase(column);
    if (const std::optional<batch> first = access_.open({&column, 1})()) {
      check_fits(field_at(column), first->columns[0], name_);
      meet_dictionary(column, first->columns[0].dictionary, first->gpu);
    }
    return added;
  }

  std::unique_ptr<column_scan> scan(std::vector<column_request> requests,
                                    bool may_stay_on_gpu) override {
    return std::make_unique<pass>(*this, std::move(requests), may_stay_on_gpu);
  }

 private:
  class pass final : public column_scan {
   public:
    pass(arrow_source& source, std::vector<column_request> requests, bool may_stay_on_gpu)
        : source_(source), requests_(std::move(requests)), may_stay_on_gpu_(may_stay_on_gpu) {
      for (const column_request request : requests_) columns_.push_back(request.column);
      std::ranges::sort(columns_);
      columns_.erase(std::ranges::unique(columns_).begin(), columns_.end());
      next_ = source.access_.open(columns_);
    }

    std::optional<column_chunk> next() override {
      std::optional<batch> found = next_();
      if (!found) return std::nullopt;
      for (std::size_t i = 0; i < columns_.size(); ++i)
        check_fits(source_.field_at(columns_[i]), found->columns[i], source_.name_);
      const bool is_at_home =
          found->gpu && source_.on_gpu() && *found->gpu == source_.on_gpu()->device;
      if (!may_stay_on_gpu_ || !is_at_home) return chunk_of(on_host(std::move(*found)));
      column_chunk chunk = chunk_of(*found);
      chunk.to_host = [this, rows = std::move(*found)] { return chunk_of(on_host(rows)); };
      return chunk;
    }

   private:
    batch on_host(batch rows) const {
      if (const std::optional<int> device = std::exchange(rows.gpu, std::nullopt))
        for (std::size_t i = 0; i < columns_.size(); ++i)
          rows.columns[i] = copy_to_host(source_.field_at(columns_[i]), rows.columns[i],
                                         source_.place_on(*device));
      return rows;
    }

    column_chunk chunk_of(batch rows) const {
      const auto memory = std::make_shared<chunk_memory>(chunk_memory{std::move(rows)});
      column_chunk chunk{memory->rows.rows, {}, memory};
      for (const column_request request : requests_) {
        const auto index = static_cast<std::size_t>(
            std::ranges::lower_bound(columns_, request.column) - columns_.begin());
        chunk.columns.push_back(source_.view_for(request, memory->rows.columns[index], *memory));
      }
      return chunk;
    }

    arrow_source& source_;
    std::vector<column_request> requests_;
    bool may_stay_on_gpu_;
    std::vector<std::size_t> columns_;
    batch_feed next_;
  };

  gpu::array_place place_on(int device) const {
    return access_.place && access_.place->device == device ? *access_.place
                                                            : gpu::array_place{device, nullptr};
  }

  column_view view_for(column_request request, const array& data, chunk_memory& memory) {
    const std::optional<int> device = memory.rows.gpu;
    const auto placed = [&](const auto& items) -> const char* {
      const std::span bytes = as_bytes(std::span(items));
      if (!device) return reinterpret_cast<const char*>(bytes.data());
      return static_cast<const char*>(
          memory.more.emplace_back(gpu::upload_array(place_on(*device), bytes.data(), bytes.size()))
              .get());
    };
    column_view view = view_of(field_at(request.column), data, !device);
    if (const array& values = data.dictionary ? *data.dictionary : data; view.buffers != nullptr)
      view.buffers =
          reinterpret_cast<const char* const*>(placed(std::span(values.buffers).subspan(2)));
    if (!view.is_dictionary()) return view;

    const std::shared_ptr<const known_dictionary> known =
        meet_dictionary(request.column, data.dictionary, device);
    memory.more.push_back(known);
    view.dictionary_id = known->id;
    if (request.form != column_form::place) return view;
    view.stored = storage::signed_integers;
    view.scale = 0;
    view.width = sizeof(std::int32_t);
    view.values = placed(known->places);
    view.validity = {placed(known->has_place)};
    return view;
  }

  std::shared_ptr<const known_dictionary> meet_dictionary(
      std::size_t column, const std::shared_ptr<const array>& values, std::optional<int> device) {
    std::shared_ptr<const known_dictionary>& last = dictionaries_[column];
    if (last && last->values->buffers == values->buffers &&
        last->values->offset == values->offset && last->values->length == values->length)
      return last;
    known_dictionary met{values, ++dictionaries_met_};
    if (const auto kept = categories_.find(column); kept != categories_.end()) {
      const field plain{"", field_at(column).values};
      const array on_host = device ? copy_to_host(plain, *values, place_on(*device)) : *values;
      add_categories(field_at(column), view_of(plain, on_host), *kept->second, met);
    }
    return last = std::make_shared<const known_dictionary>(std::move(met));
  }

  void add_categories(const field& described, const column_view& values, categories& all,
                      known_dictionary& met) const {
    met.places.resize(met.values->length);
    met.has_place.resize(met.places.size() / 64 + 1);
    std::size_t least = 0;
    for (std::size_t i = 0; i < met.places.size(); ++i) {
      if (values.is_null(i)) continue;
      const std::size_t place = all.add(values, i);
      if (described.is_ordered && place < std::exchange(least, place))
        throw input_error({name_},
                          "its batches disagree on the order of the categories of column " +
                              quote_for_message(described.name),
                          "Give all batches one dictionary.");
      met.places[i] = static_cast<std::int32_t>(place);
      met.has_place[i / 64] |= word{1} << i % 64;
    }
  }

  table_access access_;
  std::string name_;
  zone_rules zones_;
  std::map<std::size_t, field> fields_;
  std::map<std::size_t, std::shared_ptr<categories>> categories_;
  std::map<std::size_t, std::shared_ptr<const known_dictionary>> dictionaries_;
  std::uint64_t dictionaries_met_ = 0;
};

}  // namespace

source frame_source(table_access access, const std::string& name, zone_rules zones) {
  return {std::make_shared<arrow_source>(std::move(access), name, std::move(zones)), name};
}

}  // namespace twinfold::arrow
