#pragma once

#include <lazuli/io/input_file.hpp>
#include <lazuli/io/output_file.hpp>

namespace lazuli::detail {

// Both matrices are on the host, tight, row-major and of a spelt type.
Region read_csv(InputFile& input, ElementType type);
void write_csv(const Region& matrix, OutputFile& file);

}  // namespace lazuli::detail
