// How a term reads the arrays that have an element for each entry of a sparse matrix.
#pragma once
#include <lazuli/codegen/skeletons/common/product.cuh>

namespace lazuli::detail::device {

// The number of an entry of the first pattern, or nothing at a position that only another has.
struct Entry {
  bool exists = false;
  unsigned first = 0;  // of its run
  int place = 0;
  // So many entries come in one load, which the compiler shares among their terms. They are
  // aligned, and no other load needs them in the cache. With 0, it is an ordinary load.
  int run = 0;

  template <class T>
  __device__ T value_in(const T* values) const {
    if (!exists || run == 0) {
      return exists ? values[first] : T{};
    }
    const int together = min(run, 16 / static_cast<int>(sizeof(T)));
    const T* const from = values + first + place / together * together;
    unsigned words[4];
    if (together * sizeof(T) == 16) {
      asm("ld.global.cs.v4.b32 {%0, %1, %2, %3}, [%4];"
          : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
          : "l"(from));
    } else if (together * sizeof(T) == 8) {
      asm("ld.global.cs.v2.b32 {%0, %1}, [%2];" : "=r"(words[0]), "=r"(words[1]) : "l"(from));
    } else {
      return load_streaming(values + first + place);
    }
    T elements[16 / sizeof(T)];
    memcpy(elements, words, sizeof words);
    return elements[place % together];
  }
};

// Whether runs can be loaded from all these arrays. A user's own may begin anywhere.
template <class... T>
__device__ bool are_aligned(const T*... arrays) {
  return (reinterpret_cast<Index>(arrays) | ...) % 16 == 0;
}

}  // namespace lazuli::detail::device
