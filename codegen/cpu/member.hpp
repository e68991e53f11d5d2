#pragma once

#include <lazuli/codegen/steps/bindings.hpp>

namespace lazuli::detail::cpu_backend {

// The elements of one matrix of a batch.
template <class T>
class Member {
 public:
  Member(const ArrayRef& batch, Index k, const Bindings& bindings)
      : first_(bindings.pointer<T>(batch.address) + k * member_stride(batch)),
        strided_(batch.strided) {}

  T& operator()(Index i, Index j) const { return first_[strided_.offset(i, j)]; }

 private:
  T* first_;
  const Strided& strided_;
};

}  // namespace lazuli::detail::cpu_backend
