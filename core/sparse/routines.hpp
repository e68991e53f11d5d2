// Makes sparse matrices from others of the same type, on their device and its current stream.
#pragma once

#include <lazuli/core/sparse/matrix.hpp>

namespace lazuli::detail {

CsrArrays sparse_transpose(const CsrArrays& a);
// a + beta*b. Its pattern is the union of theirs.
CsrArrays sparse_sum(const CsrArrays& a, double beta, const CsrArrays& b);
CsrArrays sparse_product(const CsrArrays& a, const CsrArrays& b);
Region rows_of_entries(const CsrArrays& a);

// On the host. A row's level is one more than the highest of those that it needs in a substitution,
// so the rows of one level can be solved together. The number of levels comes last.
Region rows_by_level(const CsrArrays& a, Triangle triangle);

// The functions above call these, with matrices that have entries. Only a term of a sum may not.
namespace on_cpu {
CsrArrays transpose(const CsrArrays& a);
CsrArrays sum(const CsrArrays& a, double beta, const CsrArrays& b);
CsrArrays product(const CsrArrays& a, const CsrArrays& b);
void write_rows(const CsrArrays& a, int* rows);
}  // namespace on_cpu

namespace on_gpu {
CsrArrays transpose(const CsrArrays& a);
CsrArrays sum(const CsrArrays& a, double beta, const CsrArrays& b);
CsrArrays product(const CsrArrays& a, const CsrArrays& b);
void write_rows(const CsrArrays& a, int* rows);
Region tiles_of(const CsrArrays& a);
}  // namespace on_gpu

}  // namespace lazuli::detail
