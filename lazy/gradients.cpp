#include <lazuli/lazy/gradients.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/overlap.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {

void check_occurs(const Region& array, std::span<const Argument> arguments) {
  const auto reads_it = [&](const Argument& argument) {
    const auto* operand = std::get_if<const Region*>(&argument);
    if (operand == nullptr) {
      return false;
    }
    // An empty part of the array counts too, and adds nothing.
    const Region& read = **operand;
    const bool is_empty_part =
        read.shape().empty() && read.address() != nullptr && read.split() == nullptr;
    return overlap_of(is_empty_part ? read.seen_as({{1, 1}}, col_major) : read, array) !=
           Overlap::none;
  };
  if (!array.shape().empty() && std::ranges::none_of(arguments, reads_it)) {
    throw Error(text("[grad] the ", array.shape(),
                     " array x does not occur in f: a step between them that was stored in an "
                     "array or a factorisation has to stay a formula, as in `auto H = tanh(W*X)`"));
  }
}

}  // namespace lazuli::detail
