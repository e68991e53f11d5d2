#include <lazuli/io/numpy/scipy_sparse.hpp>

#include <lazuli/core/sparse/triplets.hpp>
#include <lazuli/core/text.hpp>
#include <lazuli/io/formats.hpp>
#include <lazuli/io/numerals.hpp>
#include <lazuli/io/numpy/npy_header.hpp>
#include <lazuli/io/triplet_list.hpp>

#include <algorithm>

namespace lazuli::detail::scipy {
namespace {

template <Element T>
T element_at(const Region& array, Index i, Index j = 0, Index member = 0) {
  const Strided& strided = array.strided();
  return reinterpret_cast<const T*>(
      array.first())[strided.offset(i, j) + member * strided.batch_stride];
}

template <Element T>
class SparseReader {
 public:
  SparseReader(const ZipReader& archive, std::string prefix)
      : archive_(archive), prefix_(std::move(prefix)) {
    const std::vector<Index> sizes = indices("shape");
    require(sizes.size() == 2 && std::ranges::min(sizes) >= 0, "shape", "two sizes");
    shape_ = {sizes[0], sizes[1]};
    check_sparse_size(shape_, 0);
  }

  SharedSparse read() && {
    if (const std::string name = format(); name == "csr" || name == "csc" || name == "bsr") {
      read_compressed(name == "csc" ? col_major : row_major,
                      name == "bsr" ? Rank::batch : Rank::column);
    } else if (name == "coo") {
      read_coordinates();
    } else {
      require(name == "dia", "format", "csr, csc, coo, bsr or dia");
      read_diagonals();
    }
    return entries_.matrix(shape_, Device::cpu());
  }

 private:
  [[nodiscard]] InputFile open(const char* attribute) const {
    return archive_.open(text(prefix_, attribute, ".npy"));
  }

  [[nodiscard]] Region array(const char* attribute, ElementType type, Rank rank) const {
    InputFile file = open(attribute);
    Region all = read_npy(file, type, rank).own;
    require(rank != Rank::column || all.shape().cols == 1, attribute, "one axis");
    return all;
  }

  [[nodiscard]] std::vector<Index> indices(const char* attribute) const {
    const Region all = array(attribute, ElementType::index, Rank::column);
    const auto* const first = reinterpret_cast<const Index*>(all.first());
    return {first, first + all.shape().size()};
  }

  // Three letters end the file, in one byte each or in four.
  [[nodiscard]] std::string format() const {
    InputFile file = open("format");
    std::string bytes(file.bytes_left(), '\0');
    file.read(bytes.data(), file.bytes_left());
    std::erase(bytes, '\0');
    return bytes.substr(std::max<std::size_t>(bytes.size(), 3) - 3);
  }

  void require(bool holds, const char* attribute, const char* what) const {
    if (!holds) {
      archive_.fail(
          text("a sparse matrix needs ", what, " in ", excerpt(text(prefix_, attribute))));
    }
  }

  // A number is a block of one row and one column.
  void read_compressed(Layout order, Rank rank) {
    const std::vector<Index> starts = indices("indptr");
    const std::vector<Index> places = indices("indices");
    const Region data = array("data", element_type_of<T>, rank);
    const bool has_blocks = rank == Rank::batch;
    const Shape block = has_blocks ? data.shape() : Shape{1, 1, data.shape().rows};
    const Shape lines = order == row_major ? shape_ : shape_.transposed();
    require(block.rows > 0 && block.cols > 0 && block.count == std::ssize(places), "data",
            "a value for each index");
    require(std::ssize(starts) == lines.rows / block.rows + 1 && starts.front() == 0 &&
                std::ranges::is_sorted(starts) && starts.back() <= block.count,
            "indptr", "the start of each line");
    for (Index line = 0; line + 1 < std::ssize(starts); ++line) {
      for (Index k = starts[line]; k < starts[line + 1]; ++k) {
        require(places[k] >= 0 && places[k] < lines.cols / block.cols, "indices",
                "places inside its shape");
        for (Index within = 0; within < block.rows * block.cols; ++within) {
          const auto [down, across] = std::div(within, block.cols);
          const Index i = line * block.rows + down;
          const Index j = places[k] * block.cols + across;
          const T value =
              has_blocks ? element_at<T>(data, down, across, k) : element_at<T>(data, k);
          order == row_major ? entries_.add(i, j, value) : entries_.add(j, i, value);
        }
      }
    }
  }

  void read_coordinates() {
    const std::vector<Index> rows = indices("row");
    const std::vector<Index> cols = indices("col");
    const Region data = array("data", element_type_of<T>, Rank::column);
    require(rows.size() == cols.size() && std::ssize(rows) == data.shape().rows, "data",
            "a value for each row and column");
    for (Index k = 0; k < std::ssize(rows); ++k) {
      entries_.add(rows[k], cols[k], element_at<T>(data, k));
    }
  }

  // Element j of a diagonal lies in column j. Its zeros are padding.
  void read_diagonals() {
    const std::vector<Index> offsets = indices("offsets");
    const Region data = array("data", element_type_of<T>, Rank::matrix);
    require(data.shape().rows == std::ssize(offsets), "data", "a row for each offset");
    for (Index k = 0; k < std::ssize(offsets); ++k) {
      for (Index j = 0; j < std::min(data.shape().cols, shape_.cols); ++j) {
        if (const T value = element_at<T>(data, k, j);
            offsets[k] <= j && offsets[k] > j - shape_.rows && value != T{}) {
          entries_.add(j - offsets[k], j, value);
        }
      }
    }
  }

  const ZipReader& archive_;
  std::string prefix_;
  Shape shape_;
  TripletList<T> entries_;
};

}  // namespace

bool has_sparse(const ZipReader& archive, const std::string& prefix) {
  const auto has = [&](const char* attribute) {
    return archive.members().contains(text(prefix, attribute, ".npy"));
  };
  return has("format") && has("shape") && has("data") &&
         (has("indptr") || has("row") || has("offsets"));
}

SharedSparse read_sparse(const ZipReader& archive, const std::string& prefix, ElementType type) {
  return with_blas_type(
      type, [&]<class T>(T /*zero*/) { return SparseReader<T>(archive, prefix).read(); });
}

std::vector<ZipMember> members_of(const SparseMatrix& matrix, const std::string& prefix) {
  const auto& [shape, starts, cols, values] = matrix.arrays();
  const auto column = [&](const char* attribute, const Region& array, const std::string& dtype) {
    const Index size = array.shape().rows;
    return ZipMember{text(prefix, attribute, ".npy"),
                     npy::header_for(dtype, row_major, {size}),
                     {array.first(), static_cast<std::size_t>(size * size_of(array.type()))}};
  };
  const std::string word = npy::dtype_of('i', sizeof(int));
  const std::array sizes{shape.rows, shape.cols};
  return {column("indices", cols, word),
          column("indptr", starts, word),
          column("data", values, npy::dtype_of(values.type())),
          {prefix + "format.npy", npy::header_for("|S3", row_major, {}) + "csr"},
          {prefix + "shape.npy",
           npy::header_for(npy::dtype_of(ElementType::index), row_major, {2})
               .append(reinterpret_cast<const char*>(sizes.data()), sizeof sizes)}};
}

}  // namespace lazuli::detail::scipy
