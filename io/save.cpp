#include <lazuli/io/files.hpp>

#include <lazuli/codegen/runtime/transfer.hpp>
#include <lazuli/core/text.hpp>
#include <lazuli/io/formats.hpp>
#include <lazuli/io/numerals.hpp>

namespace lazuli::detail {
namespace {

Region tight_on_host(const Region& array, ElementType type, Layout layout) {
  const bool is_ready = array.placement() == Device::cpu() && array.type() == type &&
                        is_tight(array.strided(), layout);
  Region host = is_ready ? array.seen_as(array.strided(), layout)
                         : Region::uninitialised(array.shape(), type, layout, Device::cpu());
  // Even with nothing to copy, it reports a deferred failure and refuses a capture.
  read_on_host(array, host);
  return host;
}

}  // namespace

void save_array(const std::filesystem::path& path, const Region& array, Rank rank) {
  const FileFormat format = format_of(path, rank);
  const ElementType type = array.type();
  if (format == FileFormat::csv && array.shape().empty()) {
    refuse_file(path, text("CSV cannot hold the shape of an empty ", array.shape(),
                           " array; save it as .npy or .mtx"));
  }
  OutputFile file(path);
  if (format == FileFormat::npy) {
    // NumPy has no bfloat16.
    write_npy(tight_on_host(array, type == ElementType::bfloat16 ? ElementType::float32 : type,
                            rank == Rank::matrix ? array.layout() : row_major),
              rank, file);
  } else if (format == FileFormat::csv) {
    write_csv(tight_on_host(array, text_type(type), row_major), file);
  } else {
    write_matrix_market(tight_on_host(array, text_type(type), col_major), file);
  }
  file.commit();
}

bool save_sparse(const std::filesystem::path& path, const SparseMatrix& matrix, ElementType type) {
  if (format_of(path, Rank::matrix) != FileFormat::mtx) {
    return false;
  }
  OutputFile file(path);
  write_matrix_market(SparseMatrix(matrix, Device::cpu()), type, file);
  file.commit();
  return true;
}

}  // namespace lazuli::detail
