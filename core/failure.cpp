#include <lazuli/core/failure.hpp>

#include <lazuli/core/text.hpp>

#include <cstdlib>

namespace lazuli::detail {

std::string failure_message(Index word) {
  const Index number = word / failure_codes;
  const std::string start = text('[', entry_of(method_of(word)).function, "] ");
  switch (cause_of(word)) {
    case Cause::not_finite:
      return text(start, "the matrix is non-finite: it has NaN or infinity in ", number,
                  " of its elements");
    case Cause::singular:
      return text(start, "the matrix is singular: it has a zero pivot in column ", number - 1,
                  ", to working precision, so that column depends on the ones before it; ",
                  "lstsq takes any rank");
    case Cause::overflow:
      return text(start, "the matrix's factors leave the range of its elements, in column ",
                  number - 1, ": scale it first");
    case Cause::indefinite:
      return text(start, "the matrix is not positive definite: its leading ", Shape{number, number},
                  " block is indefinite or singular");
    case Cause::no_convergence:
      return start + "the iteration did not converge";
    case Cause::member_not_finite:
      return text(start, "member ", number - 1,
                  " of the batch is non-finite: it has NaN or infinity");
    case Cause::member_singular:
      return text(start, "member ", number - 1,
                  " of the batch is singular: it has a zero pivot, to working precision");
    case Cause::member_indefinite:
      return text(start, "member ", number - 1, " of the batch is not positive definite");
    case Cause::member_unconverged:
      return text(start, "the iteration did not converge for member ", number - 1, " of the batch");
    case Cause::stray_index:
      return text("[index] ", std::abs(number - stray_bias) < stray_bias - 1 ? "" : "one beyond ",
                  number - stray_bias, " is out of range: an index runs from 0 to the size less 1");
    case Cause::index_overflow:
      return "[Index] whole-number arithmetic has overflowed its 64 bits: work in cast<double>(e)";
    case Cause::refused:
      break;
  }
  return text(start, "internal error: the solver refused argument ", number);
}

}  // namespace lazuli::detail
