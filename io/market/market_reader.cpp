#include <lazuli/io/formats.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>
#include <lazuli/io/market/market_header.hpp>
#include <lazuli/io/triplet_list.hpp>

#include <algorithm>
#include <functional>
#include <limits>

namespace lazuli::detail {
namespace market {
namespace {

// A symmetric file may list either of (i, j) and (j, i). With both, it is unclear whether they are
// two terms or one element written twice.
class ListedPositions {
 public:
  void add(Index i, Index j, Index line) {
    (i < j ? upper_ : lower_).push_back({{std::max(i, j), std::min(i, j)}, line});
  }

  // Nearly every file keeps to one triangle, and then there is nothing to look up.
  void check_none_mirrored(const TextFile& file) {
    auto& fewer = upper_.size() < lower_.size() ? upper_ : lower_;
    std::ranges::sort(fewer, {}, &Listed::below);
    for (const Listed& one : &fewer == &upper_ ? lower_ : upper_) {
      const auto other = std::ranges::lower_bound(fewer, one.below, {}, &Listed::below);
      if (other != fewer.end() && other->below == one.below) {
        file.fail_at(std::max(one.line, other->line),
                     text("both (", one.below.first + 1, ", ", one.below.second + 1,
                          ") and its mirror image are listed; list one triangle, or declare the ",
                          "matrix general"));
      }
    }
  }

 private:
  struct Listed {
    std::pair<Index, Index> below;
    Index line;
  };

  std::vector<Listed> upper_;
  std::vector<Listed> lower_;
};

template <Element T>
T negated(T element, const TextFile& file) {
  if constexpr (std::integral<T>) {
    if (element == std::numeric_limits<T>::min()) {
      file.fail("this entry's mirror image is out of range");
    }
  }
  return -element;
}

template <Element T>
T summed(T stored, T element, const TextFile& file) {
  bool overflows = false;
  if constexpr (std::integral<T>) {
    T sum = 0;
    overflows = __builtin_add_overflow(stored, element, &sum);
  } else if (stored != T{}) {
    const auto is_finite = [](T a) {
      return std::isfinite(std::real(a)) && std::isfinite(std::imag(a));
    };
    overflows = is_finite(stored) && is_finite(element) && !is_finite(stored + element);
  }
  if (overflows) {
    file.fail("the sum of this position's entries is out of range");
  }
  // Adding to 0 would lose the sign of -0.
  return stored == T{} ? element : stored + element;
}

// Hands on each entry, and its mirror image if it has one.
template <Element T>
class EntryReader {
 public:
  using Sink = std::function<void(Index i, Index j, T element)>;

  EntryReader(TextFile& file, const Header& header, Sink sink)
      : file_(file), header_(header), sink_(std::move(sink)) {}

  void read_all() {
    if (header_.format == Format::array) {
      read_array();
    } else {
      read_coordinates();
    }
    if (next_record(file_, header_.words_per_entry(), "an entry")) {
      file_.fail(text("the header promises ", header_.entries, " entries, but there are more"));
    }
  }

 private:
  // As written. A pattern leaves the value at 1.
  struct Entry {
    Index row = 0;
    Index col = 0;
    Real<T> real = 1;
    Real<T> imaginary = 0;

    [[nodiscard]] T value() const {
      if constexpr (is_complex_v<T>) {
        return {real, imaginary};
      } else {
        return real;
      }
    }
  };

  template <class Take>
  bool fill(Entry& entry, const Take& take) const {
    return (header_.format == Format::array || (take(entry.row) && take(entry.col))) &&
           (header_.field == Field::pattern || take(entry.real)) &&
           (header_.field != Field::complex || take(entry.imaginary));
  }

  bool read_plain(Entry& entry) const {
    PlainLine line(file_.line());
    line.skip_blanks();
    const auto take = [&](auto& number) {
      return line.take(number) && (line.is_over() || line.skip_blanks());
    };
    return fill(entry, take) && line.is_over();
  }

  bool read_words(Entry& entry) const {
    std::size_t position = 0;
    const auto take = [&]<class N>(N& number) {
      number = file_.number<N>(file_.words()[position++]);
      return true;
    };
    return is_record(file_, header_.words_per_entry(), "an entry") && fill(entry, take);
  }

  Entry next_entry() {
    Entry entry;
    while (file_.next_line()) {
      if (read_plain(entry) || read_words(entry)) {
        ++entries_read_;
        return entry;
      }
    }
    file_.fail(
        text("the file ends after ", entries_read_, " of its ", header_.entries, " entries"));
  }

  [[nodiscard]] Index from_zero(const char* axis, Index index, Index limit) const {
    if (index < 1 || index > limit) {
      file_.fail(text(axis, ' ', index, " is outside a ", header_.shape,
                      " matrix, whose indices start at 1"));
    }
    return index - 1;
  }

  void read_array() {
    const Index below = header_.symmetry == Symmetry::skew ? 1 : 0;
    for (Index j = 0; entries_read_ < header_.entries; ++j) {
      const Index top = header_.symmetry == Symmetry::general ? 0 : j + below;
      for (Index i = top; i < header_.shape.rows; ++i) {
        put(i, j, next_entry().value());
      }
    }
  }

  void read_coordinates() {
    ListedPositions listed;
    while (entries_read_ < header_.entries) {
      const Entry entry = next_entry();
      const Index i = from_zero("row", entry.row, header_.shape.rows);
      const Index j = from_zero("column", entry.col, header_.shape.cols);
      if (header_.symmetry != Symmetry::general && i != j) {
        listed.add(i, j, file_.line_number());
      }
      put(i, j, entry.value());
    }
    listed.check_none_mirrored(file_);
  }

  void put(Index i, Index j, T element) {
    const Symmetry symmetry = header_.symmetry;
    if (i == j && symmetry == Symmetry::skew && element != T{}) {
      file_.fail("the diagonal of a skew-symmetric matrix must be 0");
    }
    if (i == j && symmetry == Symmetry::hermitian && std::imag(element) != 0) {
      file_.fail("the diagonal of a Hermitian matrix must be real");
    }
    sink_(i, j, element);
    if constexpr (is_complex_v<T>) {
      element = symmetry == Symmetry::hermitian ? std::conj(element) : element;
    }
    if (i != j && symmetry != Symmetry::general) {
      sink_(j, i, symmetry == Symmetry::skew ? negated(element, file_) : element);
    }
  }

  TextFile& file_;
  const Header& header_;
  Sink sink_;
  Index entries_read_ = 0;
};

Region zeros_for(const Header& header, ElementType type, const TextFile& file) {
  try {
    return Region::zeros(header.shape, type, col_major, Device::cpu());
  } catch (const OutOfMemory&) {
    file.fail(text("a dense ", header.shape, " matrix does not fit in memory",
                   header.format == Format::coordinate ? "; try load<Sparse<T>>" : ""));
  }
}

template <Element T>
void read_dense(TextFile& file, const Header& header, ElementType wanted, T* elements) {
  // A position that a pattern lists twice is still just true in a mask.
  const bool is_mask = header.field == Field::pattern && wanted == ElementType::boolean;
  EntryReader<T>(file, header, [&](Index i, Index j, T element) {
    T& stored = elements[i + j * header.shape.rows];
    stored = is_mask ? element : summed(stored, element, file);
  }).read_all();
}

template <Element T>
SharedSparse read_sparse(TextFile& file, const Header& header, Device device) {
  TripletList<T> list;
  EntryReader<T>(file, header, [&](Index i, Index j, T element) {
    if (header.format == Format::coordinate || element != T{}) {
      list.add(i, j, element);
    }
  }).read_all();
  return list.matrix(header.shape, device);
}

}  // namespace
}  // namespace market

Region read_matrix_market(InputFile& input, ElementType type) {
  TextFile file(input);
  const market::Header header = market::read_header(file, type);
  Region matrix = market::zeros_for(header, text_type(type), file);
  with_spelt_type(type, [&]<class T>(T /*zero*/) {
    market::read_dense(file, header, type, reinterpret_cast<T*>(matrix.first()));
  });
  return matrix;
}

SharedSparse read_sparse_matrix_market(InputFile& input, ElementType type, Device device) {
  TextFile file(input);
  const market::Header header = market::read_header(file, type);
  if (std::max(header.shape.rows, header.shape.cols) > most_lines) {
    file.fail(
        text("a sparse ", header.shape, " matrix is past the limit of 2^31 - 1 rows or columns"));
  }
  return with_blas_type(
      type, [&]<class T>(T /*zero*/) { return market::read_sparse<T>(file, header, device); });
}

}  // namespace lazuli::detail
