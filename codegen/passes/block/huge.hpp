// Finds the matrices that are huge because of a product of much smaller factors.
#pragma once

#include <lazuli/codegen/passes/rows.hpp>

namespace lazuli::detail {

class HugeProducts {
 public:
  explicit HugeProducts(Index most_bytes) : most_bytes_(most_bytes) {}

  // Whether it is such a product, or a huge value that is made of one.
  bool is_huge(Expr x);
  bool depends_on_one(Expr x);
  // A huge matrix whose rows give those of x, one for one, if x is much smaller.
  std::optional<Expr> behind_rows_of(Expr x);

 private:
  Index most_bytes_;
  std::map<Expr, bool> is_huge_;
  std::map<Expr, bool> depends_;
  std::map<Expr, std::optional<Expr>> behind_;
};

// Of all the members. Behind narrower elements there is a product in float.
inline Index bytes_of_a_row(Expr x) {
  return x.shape().cols * x.shape().count *
         std::max(size_of(x->type), size_of(ElementType::float32));
}

// Whether a is at most a quarter of b.
inline bool is_much_smaller(Expr a, Expr b) { return a.shape().size() <= b.shape().size() / 4; }

// Rows from `top` on, computed from only as much of a huge product as they need. Nothing, if they
// need all of one. Slices with different serial numbers share no block.
struct Slice {
  Index top;
  Index count;
  std::size_t serial;
};
std::optional<Expr> rows_of(Expr x, Slice slice, HugeProducts& huge);

}  // namespace lazuli::detail
