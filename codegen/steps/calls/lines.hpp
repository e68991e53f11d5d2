// The calls that run along the lines of a matrix: scans, sorts and selections.
#pragma once

#include <lazuli/codegen/steps/calls/call.hpp>

namespace lazuli::detail {

// Runs `finish` on each element of `shape`, with the sum or the product of the terms up to its own.
// Those are carried in double precision, since a float stops counting at 2^24.
struct Scan {
  static constexpr OnGpu on_gpu = OnGpu::kernel;

  Shape shape;
  Reducer reducer;
  ReduceTo lines;
  Stage terms;  // whose one result is a term
  Stage finish;

  [[nodiscard]] ElementType term_type() const { return terms.result_type(); }
  [[nodiscard]] ElementType carried_type() const {
    return is_integer(term_type()) ? term_type() : in_precision(ElementType::float64, term_type());
  }
  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

// A stable sort of each column. Both arrays are tight, and `to` has the first rows of the result.
// The keys are Index, or the words of element/positions.cuh.
struct Sort {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  ArrayRef keys;
  int bits;       // the keys differ only in so many of their lowest
  Sorted wanted;  // the keys or their positions
  ArrayRef to;
  Address workspace;

  [[nodiscard]] Accesses accesses() const { return {{to}, {keys}}; }
  [[nodiscard]] static Index flops() { return 0; }
  [[nodiscard]] static std::string provider(Target target) {
    return target == Target::cuda ? "CUB" : "std::sort";
  }
};

// Finds a few of the sorted keys of each column, without sorting the rest. The keys are Index.
struct Select {
  static constexpr OnGpu on_gpu = OnGpu::kernel;

  Shape shape;
  Stage keys;  // whose one result is a key
  int bits;    // 32 if only their words count, or else 64
  // For a bracket, `found` gets its two keys. Else each column is cut into parts, and `found` and
  // `positions` get the least keys of each part in turn.
  Sorted wanted;
  Index rank = 0;
  Index parts = 1;
  ArrayRef found;
  ArrayRef positions;  // of a bracket, the ranks that are left to search for

  [[nodiscard]] Index kept() const { return found.shape().rows / parts; }
  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const { return keys.flops() * shape.size(); }
  [[nodiscard]] static std::string provider(Target target) {
    return own_name(target, "std::nth_element");
  }
};

}  // namespace lazuli::detail
