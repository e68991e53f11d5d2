// A reader and a writer for each format.
#pragma once

#include <lazuli/core/shape.hpp>
#include <lazuli/core/sparse/matrix.hpp>
#include <lazuli/io/files.hpp>
#include <lazuli/io/input_file.hpp>
#include <lazuli/io/output_file.hpp>

#include <filesystem>

namespace lazuli::detail {

enum class FileFormat : std::uint8_t { mtx, npy, npz, commas, tabs };

constexpr bool is_table(FileFormat format) { return format >= FileFormat::commas; }

// By its extension. It refuses any other, and a format that cannot hold this rank.
FileFormat format_of(const std::filesystem::path& path, Rank rank);

// All of an array or, in a group, this rank's rows or members of it.
struct NpyPart {
  Shape whole;
  Region own;
};

// On the host, in the file's order. Only a batch has three axes, and one axis is a column.
NpyPart read_npy(InputFile& file, ElementType type, Rank rank, const Communicator* group = nullptr);

// It takes a tight array on the host, of any type but bfloat16. A batch is row-major. Of a split
// array, each rank writes its own part.
void write_npy(const Region& array, Rank rank, OutputFile& file);

// The value that the source names, or the only one. It is on the host, as read_npy() gives it, or
// else a sparse matrix.
std::variant<Region, SharedSparse> read_npz(const FileSource& source, ElementType type, Rank rank);
// The values are on the host, and the arrays are as write_npy() takes them.
void write_npz(std::span<const Named> values, OutputFile& file);

// Both matrices are on the host, tight, row-major and of a spelt type.
Region read_csv(InputFile& input, ElementType type, const Csv& options);
void write_csv(const Region& matrix, char separator, OutputFile& file);

// The whole matrix, dense, on the host and of the spelt type. Repeated coordinates are summed.
Region read_matrix_market(InputFile& input, ElementType type);
// The same matrix, in memory that is linear in its entries. A dense file's zeros are left out.
SharedSparse read_sparse_matrix_market(InputFile& input, ElementType type, Device device);

// These take a matrix on the host. The first is tight, column-major and of a spelt type.
void write_matrix_market(const Region& matrix, OutputFile& file);
void write_matrix_market(const SparseMatrix& matrix, ElementType type, OutputFile& file);

}  // namespace lazuli::detail
