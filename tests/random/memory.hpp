// Operands in raw memory, as a user with pointers would have them.
#pragma once

#include <lazuli/lazuli.hpp>

#include <optional>
#include <random>
#include <string>
#include <vector>

namespace trials {

using lazuli::Index;
using lazuli::Rank;
using lazuli::detail::ElementType;
using lazuli::detail::Number;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  Index below(Index limit) { return static_cast<Index>(engine_() % limit); }
  bool one_in(Index odds) { return below(odds) == 0; }
  Index among(std::initializer_list<Index> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }
  // Each part is between -1 and 1.
  Number number();

 private:
  std::mt19937_64 engine_;
};

// Elements on the default device, and on the host what they were before the statement.
class Memory {
 public:
  Memory(ElementType type, Index size, Number filler);

  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] void* on_device(Index position);

  void set(Index position, Number value);
  [[nodiscard]] Number before(Index position) const { return read(before_, position); }
  [[nodiscard]] Number after(Index position) const { return read(after_, position); }
  [[nodiscard]] bool has_same_bits(Index position) const;

  void upload();
  void download();

 private:
  // Whole numbers, which every copy keeps bit for bit.
  using Words = std::vector<Index>;

  [[nodiscard]] Number read(const Words& words, Index position) const;

  ElementType type_;
  Index size_;
  Words before_;
  Words after_;
  lazuli::Vector<Index> device_;
};

struct Sizes {
  Index rows = 1;
  Index cols = 1;
  Index count = 1;
};

// Where a vector, a matrix or a batch lies in a Memory.
struct Placement {
  Rank rank{};
  Sizes sizes;
  lazuli::Layout layout = lazuli::col_major;
  // A matrix's leading dimension, or a vector's increment.
  Index stride = 1;
  Index lowest = 0;

  static Placement random(Rank rank, Sizes sizes, Dice& dice);

  [[nodiscard]] Index position(Index i, Index j, Index member) const;
  // One past the highest position.
  [[nodiscard]] Index end() const;
  [[nodiscard]] std::string describe() const;

  template <class Visitor>
  void for_each(const Visitor& visit) const {
    for (Index member = 0; member < sizes.count; ++member) {
      for (Index j = 0; j < sizes.cols; ++j) {
        for (Index i = 0; i < sizes.rows; ++i) {
          visit(i, j, member);
        }
      }
    }
  }

  template <class T, Rank R>
  [[nodiscard]] lazuli::View<T, R> view(Memory& memory) const {
    T* const data = static_cast<T*>(memory.on_device(lowest));
    if constexpr (R == Rank::column) {
      return lazuli::vector_view(data, sizes.rows, stride);
    } else if constexpr (R == Rank::matrix) {
      return lazuli::matrix_view(data, sizes.rows, sizes.cols, layout, stride);
    } else {
      return lazuli::batch_view(data, sizes.count, sizes.rows, sizes.cols, layout);
    }
  }
};

}  // namespace trials
