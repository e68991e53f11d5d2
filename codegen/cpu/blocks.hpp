#pragma once

#include <lazuli/codegen/steps/bindings.hpp>

#include <algorithm>

namespace lazuli::detail::cpu_backend {

struct Block {
  Index top;
  Index left;
  Shape shape;
};

// A rectangle, cut into blocks that count down its columns.
class Blocks {
 public:
  Blocks(Block whole, Shape largest)
      : whole_(whole),
        full_{std::min(largest.rows, whole.shape.rows), std::min(largest.cols, whole.shape.cols)},
        down_(device::divide_up(whole.shape.rows, full_.rows)),
        across_(device::divide_up(whole.shape.cols, full_.cols)) {}

  [[nodiscard]] Shape full() const { return full_; }
  [[nodiscard]] Index down() const { return down_; }
  [[nodiscard]] Index across() const { return across_; }
  [[nodiscard]] Index count() const { return down_ * across_; }

  [[nodiscard]] Block at(Index i, Index j) const {
    const Index top = i * full_.rows;
    const Index left = j * full_.cols;
    return {whole_.top + top,
            whole_.left + left,
            {std::min(full_.rows, whole_.shape.rows - top),
             std::min(full_.cols, whole_.shape.cols - left)}};
  }

  [[nodiscard]] Block at(Index k) const { return at(k % down_, k / down_); }

 private:
  Block whole_;
  Shape full_;
  Index down_;
  Index across_;
};

// Where the array has the block, if that is one run of memory.
void* in_place(const ArrayRef& array, const Block& block, const Bindings& bindings);

// Asks for the start of what follows the block, if the block is one run of memory.
void prefetch_after(const ArrayRef& array, const Block& block, const Bindings& bindings);

// These move a block between an array and a buffer that holds it column by column.
void gather(const ArrayRef& array, const Block& block, void* buffer, const Bindings& bindings);
void scatter(const void* buffer, const ArrayRef& array, const Block& block,
             const Bindings& bindings);

// The squared distances between the rows of two arrays of float or double.
void distances_in(const Block& block, const ArrayRef& of_rows, const ArrayRef& of_cols,
                  void* buffer, const Bindings& bindings);

// An instruction `pair_at` of the stage, for so many positions: an array of rows and one of
// columns.
void pairs_at(const Instruction& pair, const Stage& stage, const void* const* positions,
              Index count, void* buffer, const Bindings& bindings);

// The elements at so many positions: arrays of rows, of columns, and of members or else null.
void gather_at(const ArrayRef& table, const void* const* positions, Index count, void* buffer,
               const Bindings& bindings);

}  // namespace lazuli::detail::cpu_backend
