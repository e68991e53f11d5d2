// Huge products that the CPU computes in blocks, beside the same formula on the stored product.
#include "report/report.hpp"

#include <lazuli/lazuli.hpp>

namespace bench {
namespace {

using namespace lazuli;

class Product {
 public:
  Product(Index rows, Index cols, Index depth)
      : X_(randn<float>(rows, depth) / 4), Y_(randn<float>(cols, depth) / 4) {}

  void compare_all() const {
    compare("exp(P)*Y.col(0)", [&](const auto& P) { return exp(P) * Y_.col(0); });
    compare("norm(V - P)", [&](const auto& P) { return norm(V_ - P); });
    compare("softmax(P, per_row)*Y", [&](const auto& P) { return softmax(P, per_row) * Y_; });
  }

 private:
  void compare(const char* statement, const auto& formula) const {
    auto ours = eval(formula(V_));
    auto stored = ours;
    const auto [micros, baseline] = in_turns(
        3, [&] { return wall_micros([&] { ours = formula(X_ * Y_.t()); }); },
        [&] { return wall_micros([&] { stored = formula(eval(X_ * Y_.t())); }); });
    const std::string work =
        text('`', statement, "`, ", X_.rows(), " × ", Y_.rows(), ", depth ", X_.cols());
    require(agree(ours, stored), work);
    print({work, micros, "`eval(P)`", baseline, {}, "ratio ≤ 1.1"});
  }

  template <Expression E>
  static bool agree(const E& ours, const E& stored) {
    if constexpr (ScalarExpression<E>) {
      return (abs(ours - stored) <= 1e-4 * stored).value();
    } else {
      return (norm(ours - stored) <= 1e-4 * norm(stored)).value();
    }
  }

  Matrix<float> X_;
  Matrix<float> Y_;
  Matrix<float> V_ = randn<float>(X_.rows(), Y_.rows());
};

}  // namespace

void run_block_rows() {
  const Scope scope{Device::cpu()};
  print_heading("Huge products in blocks");
  for (const auto& [rows, cols, depth] : {std::array<Index, 3>{16500, 16500, 8},
                                          {16500, 16500, 256},
                                          {1100000, 256, 32},
                                          {1024, 280000, 64}}) {
    Product(rows, cols, depth).compare_all();
  }
}

}  // namespace bench
