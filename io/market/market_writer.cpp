#include <lazuli/io/formats.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/numerals.hpp>

namespace lazuli::detail {
namespace {

std::string banner(const char* format, ElementType type, Shape shape) {
  const char* field = is_integer(type) ? "integer" : "real";
  return text("%%MatrixMarket matrix ", format, ' ', is_complex(type) ? "complex" : field,
              " general\n", shape.rows, ' ', shape.cols);
}

template <Element T>
void append_entry(std::string& lines, T element) {
  if constexpr (is_complex_v<T>) {
    append_number(lines, element.real());
    lines += ' ';
    append_number(lines, element.imag());
  } else {
    append_number(lines, element);
  }
  lines += '\n';
}

}  // namespace

void write_matrix_market(const Region& matrix, OutputFile& file) {
  std::string lines = banner("array", matrix.type(), matrix.shape()) + '\n';
  with_spelt_type(matrix.type(), [&]<class T>(T /*zero*/) {
    for (const T element :
         std::span(reinterpret_cast<const T*>(matrix.first()), matrix.shape().size())) {
      append_entry(lines, element);
      file.drain(lines);
    }
  });
  file.write(lines);
}

void write_matrix_market(const SparseMatrix& matrix, ElementType type, OutputFile& file) {
  const Sparsity& sparsity = matrix.sparsity();
  const CsrArrays& rows = matrix.arrays();
  const int* const starts = ints_of(rows.starts);
  std::string lines =
      text(banner("coordinate", type, sparsity.shape), ' ', sparsity.nonzeros, '\n');
  with_blas_type(type, [&]<class T>(T /*zero*/) {
    for (Index i = 0; i < sparsity.shape.rows; ++i) {
      for (int k = starts[i]; k < starts[i + 1]; ++k) {
        for (const Index index : {i, Index{ints_of(rows.cols)[k]}}) {
          append_number(lines, index + 1);
          lines += ' ';
        }
        append_entry(lines, reinterpret_cast<const T*>(rows.values.first())[k]);
        file.drain(lines);
      }
    }
  });
  file.write(lines);
}

}  // namespace lazuli::detail
