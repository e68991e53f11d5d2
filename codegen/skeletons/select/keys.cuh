// The kernels that select compare keys as unsigned numbers of 32 or 64 bits.
#pragma once
#include <lazuli/codegen/element/element.cuh>
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/common/cooperation.cuh>

namespace lazuli::detail::device {

using WordKey = unsigned;
using WholeKey = unsigned long long;

template <class Key>
inline constexpr Key flipped_bits = is_same<Key, WholeKey> ? ~(~Key{0} >> 1) : 0;

template <class Key>
__device__ Key unsigned_key(Index key) {
  return static_cast<Key>(key) ^ flipped_bits<Key>;
}

template <class Key>
__device__ Index signed_key(Key key) {
  return static_cast<Index>(key ^ flipped_bits<Key>);
}

}  // namespace lazuli::detail::device
