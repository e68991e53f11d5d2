#include <lazuli/io/files.hpp>

#include <lazuli/codegen/runtime/recorder.hpp>
#include <lazuli/codegen/runtime/transfer.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/settings.hpp>
#include <lazuli/core/sparse/split.hpp>
#include <lazuli/core/text.hpp>
#include <lazuli/io/conversion.hpp>
#include <lazuli/io/formats.hpp>
#include <lazuli/io/triplet_list.hpp>

#include <boost/container_hash/hash.hpp>

namespace lazuli::detail {
namespace {

// From the spelt type.
Region narrowed(const Region& matrix, ElementType type, const InputFile& file) {
  const Shape shape = matrix.shape();
  const Region result = file.room_for(shape, type).seen_as(matrix.strided(), matrix.layout());
  if (const auto misfit = convert_numbers(storable_of(matrix.type()), matrix.first(), shape.size(),
                                          type, result.first(), 1)) {
    const auto [outer, inner] =
        std::div(*misfit, matrix.layout() == row_major ? shape.cols : shape.rows);
    file.fail(text("the number in row ", 1 + (matrix.layout() == row_major ? outer : inner),
                   " and column ", 1 + (matrix.layout() == row_major ? inner : outer), ' ',
                   misfit_of(type)));
  }
  return result;
}

Region read_array(const std::filesystem::path& path, ElementType type, Rank rank) {
  const FileFormat format = format_of(path, rank);
  InputFile file(path);
  if (format == FileFormat::npy) {
    return read_npy(file, type, rank).own;
  }
  const Region matrix =
      format == FileFormat::csv ? read_csv(file, type) : read_matrix_market(file, type);
  return matrix.type() == type ? matrix : narrowed(matrix, type, file);
}

void require_rank(Shape shape, Rank rank, const std::filesystem::path& path) {
  if (rank == Rank::scalar ? shape.size() != 1
                           : is_vector(rank) && shape.rows > 1 && shape.cols > 1) {
    refuse_file(path, text("it holds a ", shape, " matrix, not a ",
                           rank == Rank::scalar ? "scalar" : "vector"));
  }
}

Region as_rank(const Region& array, Rank rank, const std::filesystem::path& path) {
  require_rank(array.shape(), rank, path);
  return rank >= Rank::matrix
             ? array
             : array.seen_as(tight(vector_shape(rank, array.shape().size()), col_major), col_major);
}

Region load_own_part(const std::filesystem::path& path, ElementType type, Rank rank,
                     Device placement) {
  const Communicator& group = *placement.group();
  std::optional<NpyPart> part;
  group.on_every_rank_alike([&] {
    InputFile file(path);
    const Shape whole = part.emplace(read_npy(file, type, rank, &group)).whole;
    require_rank(whole, rank, path);
    return boost::hash_value(std::tuple{whole.rows, whole.cols, whole.count});
  });
  const auto& [whole, own] = part.value();
  Region array = Region::uninitialised(rank == Rank::column ? Shape{whole.size(), 1} : whole, type,
                                       col_major, placement);
  group.on_every_rank([&] {
    if (!own.shape().empty()) {
      copy_elements(own, array.local());
    }
  });
  return array;
}

// Calls read() and returns its result. In a group, an error on any rank is thrown on all.
auto on_the_host(const Communicator* group, const auto& read) {
  const Scope host{Device::cpu()};
  std::optional<decltype(read())> result;
  const auto work = [&] { result = read(); };
  group != nullptr ? group->on_every_rank(work) : work();
  return result.value();
}

template <Element T>
SharedSparse nonzeros_of(const Region& matrix) {
  TripletList<T> list;
  const Shape shape = matrix.shape();
  for (Index k = 0; k < shape.size(); ++k) {
    if (const T element = reinterpret_cast<const T*>(matrix.first())[k]; element != T{}) {
      matrix.layout() == row_major ? list.add(k / shape.cols, k % shape.cols, element)
                                   : list.add(k % shape.rows, k / shape.rows, element);
    }
  }
  return list.matrix(shape, default_device());
}

}  // namespace

SharedSparse load_sparse(const std::filesystem::path& path, ElementType type) try {
  if (format_of(path, Rank::matrix) == FileFormat::mtx) {
    InputFile file(path);
    return read_sparse_matrix_market(file, type, default_device());
  }
  const Region matrix = read_array(path, type, Rank::matrix);
  return with_blas_type(type, [&]<class T>(T /*zero*/) { return nonzeros_of<T>(matrix); });
} catch (const ShapeError& error) {
  refuse_file(path, error.what());
} catch (const OutOfMemory& error) {
  refuse_file(path, error.what());
} catch (const std::bad_alloc&) {
  refuse_file(path, "its entries do not fit in memory");
}

Region load(const std::filesystem::path& path, ElementType type, Rank rank) {
  Region array = as_rank(read_array(path, type, rank), rank, path);
  const Device device = default_device();
  // On the CPU it is in place already, unless a replay has to restore it. A GPU turns it faster.
  if (device.is_gpu() || current_recording() != no_recording) {
    array = copy_from_host(array, device, array.layout());
  }
  return is_tight(array.strided(), col_major)
             ? array.seen_as(tight(array.shape(), col_major), col_major)
             : copy_to(array, device, col_major);
}

Region load(const std::filesystem::path& path, ElementType type, Rank rank, Device device) {
  device = placement_for(rank, device);
  const bool has_lines = rank == Rank::column || rank >= Rank::matrix;
  if (device.group() != nullptr && has_lines && format_of(path, rank) == FileFormat::npy &&
      current_recording() == no_recording) {
    return load_own_part(path, type, rank, device);
  }
  return copy_to(on_the_host(device.group(), [&] { return load(path, type, rank); }), device,
                 col_major);
}

SharedSparse load_sparse(const std::filesystem::path& path, ElementType type, Device device) {
  return placed(on_the_host(device.group(), [&] { return load_sparse(path, type); }), device);
}

}  // namespace lazuli::detail
