#include <lazuli/io/load.hpp>

#include <lazuli/codegen/recorder.hpp>
#include <lazuli/codegen/transfer.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>
#include <lazuli/io/matrix_market.hpp>

#include <boost/algorithm/string/predicate.hpp>

namespace lazuli::detail {
namespace {

TextFile opened(const std::filesystem::path& path) {
  if (!boost::iequals(path.extension().string(), ".mtx", std::locale::classic())) {
    throw FileError(
        text(path.string(), ": load reads Matrix Market files, whose names end in .mtx"));
  }
  return TextFile(path);
}

}  // namespace

SharedSparse load_sparse(const std::filesystem::path& path, ElementType type) {
  TextFile file = opened(path);
  return read_sparse_matrix_market(file, type, default_device());
}

Region load(const std::filesystem::path& path, ElementType type, Rank rank) {
  TextFile file = opened(path);
  const Region matrix = read_matrix_market(file, type);
  const Device device = default_device();
  if (rank == Rank::matrix) {
    // On the CPU it is in place already, unless a replay has to restore it.
    const bool is_in_place = !device.is_gpu() && current_recording() == no_recording;
    return is_in_place ? matrix : copy_from_host(matrix, device, col_major);
  }

  const Shape shape = matrix.shape();
  if (shape.rows > 1 && shape.cols > 1) {
    throw FileError(text(path.string(), ": it holds a ", shape, " matrix, not a vector"));
  }
  return copy_from_host(
      Region::borrow_host(matrix.first(), type, vector_shape(rank, shape.size()), col_major),
      device, col_major);
}

}  // namespace lazuli::detail
