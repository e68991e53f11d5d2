// Without a toolkit no matrix is on a GPU, so nothing calls these.
#include <lazuli/core/error.hpp>
#include <lazuli/core/sparse/routines.hpp>

namespace lazuli::detail::on_gpu {
namespace {

[[noreturn]] void refuse() { throw DeviceError("[Sparse] lazuli was built without CUDA"); }

}  // namespace

CsrArrays transpose(const CsrArrays& /*a*/) { refuse(); }
CsrArrays sum(const CsrArrays& /*a*/, double /*beta*/, const CsrArrays& /*b*/) { refuse(); }
CsrArrays product(const CsrArrays& /*a*/, const CsrArrays& /*b*/) { refuse(); }
void write_rows(const CsrArrays& /*a*/, int* /*rows*/) { refuse(); }
Region tiles_of(const CsrArrays& /*a*/) { refuse(); }

}  // namespace lazuli::detail::on_gpu
