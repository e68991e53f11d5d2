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

FileFormat checked_format(const FileSource& source, Rank rank) {
  const FileFormat format = format_of(source.path, rank);
  if (source.name && format != FileFormat::npz) {
    refuse_file(source.path, "only a .npz archive has arrays with names");
  }
  if (source.options && !is_table(format)) {
    refuse_file(source.path, "the options in Csv are for tables of text");
  }
  return format;
}

// Only an archive says by itself that it holds a sparse matrix.
std::variant<Region, SharedSparse> read_value(const FileSource& source, ElementType type,
                                              Rank rank) try {
  const FileFormat format = checked_format(source, rank);
  if (format == FileFormat::npz) {
    return read_npz(source, type, rank);
  }
  InputFile file(source.path);
  if (format == FileFormat::npy) {
    return read_npy(file, type, rank).own;
  }
  const Region matrix = is_table(format) ? read_csv(file, type, source.options.value_or(Csv{}))
                                         : read_matrix_market(file, type);
  return matrix.type() == type ? matrix : narrowed(matrix, type, file);
} catch (const ShapeError& error) {
  refuse_file(source.path, error.what());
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

SharedSparse load_sparse(const FileSource& source, ElementType type) try {
  if (checked_format(source, Rank::matrix) == FileFormat::mtx) {
    InputFile file(source.path);
    return read_sparse_matrix_market(file, type, default_device());
  }
  const auto value = read_value(source, type, Rank::matrix);
  if (const auto* sparse = std::get_if<SharedSparse>(&value)) {
    return placed(*sparse, default_device());
  }
  return with_blas_type(
      type, [&]<class T>(T /*zero*/) { return nonzeros_of<T>(std::get<Region>(value)); });
} catch (const ShapeError& error) {
  refuse_file(source.path, error.what());
} catch (const OutOfMemory& error) {
  refuse_file(source.path, error.what());
} catch (const std::bad_alloc&) {
  refuse_file(source.path, "its entries do not fit in memory");
}

Region load(const FileSource& source, ElementType type, Rank rank) {
  const auto value = read_value(source, type, rank);
  if (std::holds_alternative<SharedSparse>(value)) {
    refuse_file(source.path, "it holds a sparse matrix; load it as a Sparse");
  }
  Region array = as_rank(std::get<Region>(value), rank, source.path);
  const Device device = default_device();
  // On the CPU it is in place already, unless a replay has to restore it. A GPU turns it faster.
  if (device.is_gpu() || current_recording() != no_recording) {
    array = copy_from_host(array, device, array.layout());
  }
  return is_tight(array.strided(), col_major)
             ? array.seen_as(tight(array.shape(), col_major), col_major)
             : copy_to(array, device, col_major);
}

Region load(const FileSource& source, ElementType type, Rank rank, Device device) {
  device = placement_for(rank, device);
  const bool has_lines = rank == Rank::column || rank >= Rank::matrix;
  if (device.group() != nullptr && has_lines && checked_format(source, rank) == FileFormat::npy &&
      current_recording() == no_recording) {
    return load_own_part(source.path, type, rank, device);
  }
  return copy_to(on_the_host(device.group(), [&] { return load(source, type, rank); }), device,
                 col_major);
}

SharedSparse load_sparse(const FileSource& source, ElementType type, Device device) {
  return placed(on_the_host(device.group(), [&] { return load_sparse(source, type); }), device);
}

}  // namespace lazuli::detail
