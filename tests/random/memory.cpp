#include "memory.hpp"

#include <lazuli/core/text.hpp>

#include <cstring>

namespace trials {
namespace {

using lazuli::detail::size_of;
using lazuli::detail::text;
using lazuli::detail::with_element_type;

template <class Word>
auto* bytes_at(Word* words, Index position, ElementType type) {
  using Byte = std::conditional_t<std::is_const_v<Word>, const std::byte, std::byte>;
  return reinterpret_cast<Byte*>(words) + position * size_of(type);
}

}  // namespace

Number Dice::number() {
  const auto part = [&] { return static_cast<double>(engine_() >> 11) * 0x1p-52 - 1; };
  return {part(), part()};
}

Memory::Memory(ElementType type, Index size, Number filler)
    : type_(type),
      size_(size),
      before_((size * size_of(type) + sizeof(Index) - 1) / sizeof(Index)),
      device_(std::ssize(before_)) {
  for (Index position = 0; position < size; ++position) {
    set(position, filler);
  }
}

void* Memory::on_device(Index position) { return bytes_at(device_.data(), position, type_); }

void Memory::set(Index position, Number value) {
  with_element_type<ElementType::bfloat16>(type_, [&]<class T>(T element) {
    element = lazuli::detail::narrow<T>(value);
    std::memcpy(bytes_at(before_.data(), position, type_), &element, sizeof element);
  });
}

Number Memory::read(const Words& words, Index position) const {
  return with_element_type<ElementType::bfloat16>(type_, [&](auto element) {
    std::memcpy(static_cast<void*>(&element), bytes_at(words.data(), position, type_),
                sizeof element);
    return lazuli::detail::widen(element);
  });
}

bool Memory::has_same_bits(Index position) const {
  return std::memcmp(bytes_at(before_.data(), position, type_),
                     bytes_at(after_.data(), position, type_), size_of(type_)) == 0;
}

void Memory::upload() { device_ = lazuli::vector_view(before_.data(), std::ssize(before_)); }
void Memory::download() { after_ = device_.to_host(); }

Placement Placement::random(Rank rank, Sizes sizes, Dice& dice) {
  Placement made{rank, sizes};
  made.lowest = dice.among({0, 0, 0, 1, 2, 3, 8});
  if (rank == Rank::column) {
    made.stride = dice.among({1, 1, 1, 1, 2, 3, -1, -2});
    return made;
  }
  made.layout = dice.one_in(2) ? lazuli::col_major : lazuli::row_major;
  const Index line = made.layout == lazuli::col_major ? sizes.rows : sizes.cols;
  made.stride = std::max<Index>(line, 1) + (rank == Rank::batch ? 0 : dice.among({0, 0, 0, 1, 4}));
  return made;
}

Index Placement::position(Index i, Index j, Index member) const {
  if (rank == Rank::column) {
    return lowest + (stride > 0 ? i : i + 1 - sizes.rows) * stride;
  }
  return lowest + member * sizes.rows * sizes.cols +
         (layout == lazuli::col_major ? i + j * stride : i * stride + j);
}

Index Placement::end() const {
  if (sizes.rows * sizes.cols * sizes.count == 0) {
    return lowest;
  }
  return 1 + std::max(position(0, 0, 0), position(sizes.rows - 1, sizes.cols - 1, sizes.count - 1));
}

std::string Placement::describe() const {
  if (rank == Rank::column) {
    return text(sizes.rows, " elements from ", lowest, ", inc ", stride);
  }
  return text(sizes.count, " of ", sizes.rows, "×", sizes.cols, " from ", lowest,
              layout == lazuli::col_major ? ", col_major" : ", row_major", ", ld ", stride);
}

}  // namespace trials
