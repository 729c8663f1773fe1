#pragma once
#include "bindings.hpp"
#include "formats/arrow/table_access.hpp"

namespace twinfold::python {

/// Takes over what `Exported` of _frames.py describes.
arrow::batch_stream import_exported(nb::handle exported, const std::string& name,
                                    arrow::top_level holds);

/// For one of that file's frames, which must outlive it. Its calls take the GIL.
arrow::table_access access_to(nb::handle frame);

}  // namespace twinfold::python
