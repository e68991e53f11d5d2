#pragma once

#include <lazuli/io/input_file.hpp>
#include <lazuli/io/output_file.hpp>

namespace lazuli::detail {

// On the host, in the file's order. Only a batch has three axes, and one axis is a column.
Region read_npy(InputFile& file, ElementType type, Rank rank);

// It takes a tight array on the host, of any type but bfloat16. A batch is row-major.
void write_npy(const Region& array, Rank rank, OutputFile& file);

}  // namespace lazuli::detail
