// Running sums down columns. Each column is cut into segments, and a team of one lane or of a whole
// warp takes one segment. The order of the additions is fixed, so every run gives the same bits.
#pragma once
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/common/product.cuh>

namespace lazuli::detail::device {

struct Segments {
  Index rows;
  Index cols;
  Index length;
};

template <class T, class Total, int Lanes>
class SegmentScan {
 public:
  __device__ SegmentScan(Array<T> from, Segments segments, Total* totals)
      : from_{from},
        cols_(segments.cols),
        team_((Index{blockIdx.x} * blockDim.x + thread()) / Lanes),
        column_(team_ % cols_),
        top_(team_ / cols_ * segments.length),
        bottom_(lesser(top_ + segments.length, segments.rows)),
        totals_(totals) {}

  __device__ void write_total() const {
    Total total{};
    for (Index i = top_ + member(); i < bottom_; i += Lanes) {
      total = total + Convert<Total>::from(from_(i, column_));
    }
    total = of_last_member(running_sum(total));
    if (top_ < bottom_ && member() == 0) {
      totals_[team_] = total;
    }
  }

  // The segments above this one have written their totals.
  __device__ void write_sums(Array<T> to) const {
    if (top_ >= bottom_) {
      return;
    }
    Total carry{};
    for (Index above = column_ + member() * cols_; above < team_; above += Lanes * cols_) {
      carry = carry + totals_[above];
    }
    carry = of_last_member(running_sum(carry));
    for (Index first = top_; first < bottom_; first += Lanes) {
      const Index i = first + member();
      const Total sum =
          carry + running_sum(i < bottom_ ? Convert<Total>::from(from_(i, column_)) : Total{});
      if (i < bottom_) {
        Strided<T>{to}(i, column_) = Convert<T>::from(sum);
      }
      carry = of_last_member(sum);
    }
  }

 private:
  __device__ static int member() { return lane() % Lanes; }

  __device__ static Total running_sum(Total value) {
#pragma unroll
    for (int distance = 1; distance < Lanes; distance *= 2) {
      const Total before = from_lane(value, greater(lane() - distance, 0));
      value = lane() >= distance ? before + value : value;
    }
    return value;
  }

  __device__ static Total of_last_member(Total value) {
    return Lanes == 1 ? value : from_lane(value, Lanes - 1);
  }

  Strided<T> from_;
  Index cols_;
  Index team_;
  Index column_;
  Index top_;
  Index bottom_;
  Total* totals_;
};

}  // namespace lazuli::detail::device
