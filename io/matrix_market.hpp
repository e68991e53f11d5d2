#pragma once

#include <lazuli/core/region.hpp>
#include <lazuli/io/text_file.hpp>

namespace lazuli::detail {

// The whole matrix, dense and column-major, on the host. Repeated coordinates are summed.
Region read_matrix_market(TextFile& file, ElementType type);

}  // namespace lazuli::detail
