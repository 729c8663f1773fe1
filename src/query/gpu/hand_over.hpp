// Turns a GPU's groups into the host's entries. It takes none of the device's memory, which may be
// full.
#pragma once
#include "query/cpu/entry_output.hpp"
#include "query/gpu/device_groups.hpp"

namespace twinfold::gpu {

class group_slices {
 public:
  /// `groups` must last, have its logs sorted, and have no work queued.
  group_slices(const device_groups& groups, const detail::run_scope& scope);

  std::size_t size() const { return slices_.size(); }
  /// Any thread may call it.
  void send(std::size_t slice, cpu::entry_output& to) const;

 private:
  /// Some ids of the groups, or else of the pairs behind a distinct count.
  struct id_slice {
    std::optional<std::uint32_t> collected;
    std::size_t first;
    std::size_t end;
  };
  class slice_keys;

  template <class T>
  std::vector<T> fetch(const T* items, std::size_t count) const;
  void send_states(const id_slice& ids, const slice_keys& keys, cpu::entry_output& to) const;
  void send_logged(const id_slice& ids, const slice_keys& keys, std::uint32_t collected,
                   cpu::entry_output& to) const;
  void send_pairs(const slice_keys& pairs, std::uint32_t collected, cpu::entry_output& to) const;

  const device_groups& groups_;
  session& session_;
  std::size_t slice_bytes_;
  std::vector<id_slice> slices_;
};

}  // namespace twinfold::gpu
