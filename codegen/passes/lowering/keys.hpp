// The names that numbering gives to a value and to its flips.
#pragma once

#include <lazuli/codegen/front/flat_tree.hpp>

#include <algorithm>

namespace lazuli::detail {

using Key = Index;

inline constexpr std::array<Flip, 4> all_flips{{{}, transposing, {.conjugated = true}, adjoining}};

class Keys {
 public:
  Key& operator[](Flip flip) { return keys_[position(flip)]; }
  Key operator[](Flip flip) const { return keys_[position(flip)]; }

  [[nodiscard]] Key own() const { return keys_.front(); }
  // The same for all four.
  [[nodiscard]] Key up_to_flips() const { return std::ranges::min(keys_); }

  [[nodiscard]] Keys flipped(Flip by) const {
    Keys keys;
    for (const Flip flip : all_flips) {
      keys[flip] = (*this)[flip * by];
    }
    return keys;
  }

  // For a value that is known to equal that flip of itself.
  [[nodiscard]] Keys made_unchanged_by(Flip by) const {
    Keys keys;
    for (const Flip flip : all_flips) {
      keys[flip] = std::min((*this)[flip], (*this)[flip * by]);
    }
    return keys;
  }

 private:
  static std::size_t position(Flip flip) {
    return (flip.transposed ? 1 : 0) + (flip.conjugated ? 2 : 0);
  }

  std::array<Key, all_flips.size()> keys_{};
};

}  // namespace lazuli::detail
