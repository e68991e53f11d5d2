// One block of a causal transformer, in float16. On an H100 the attention of all its heads is one
// step, which stores no scores. The argument is another number of tokens.
#include "verdict.hpp"

#include <numbers>

using namespace lazuli;

namespace {

constexpr Index width = 256;
constexpr Index heads = 4;
constexpr Index depth = width / heads;

using Half = Matrix<float16>;

Half weights(Index from, Index to) { return randn<float16>(from, to) / std::sqrt(from); }

struct Block {
  Half query = weights(width, width);
  Half key = weights(width, width);
  Half value = weights(width, width);
  Half mixing = weights(width, width);
  Half up = weights(width, 4 * width);
  Half down = weights(4 * width, width);
};

auto layer_norm(const Half& X) {
  return (X - each_col(mean(X, per_row))) / each_col(sqrt(var(X, per_row, Ddof{0}) + 1e-5));
}

// Each head has some of the columns.
auto heads_of(Half& M) { return batch_view(M.data(), heads, M.rows(), depth); }

Half applied(const Block& block, Half X) {
  const Half N = layer_norm(X);
  Half Q = N * block.query;
  Half K = N * block.key;
  Half V = N * block.value;
  Half O(X.rows(), width);
  const auto position = arange<Index>(X.rows());
  const auto scores = heads_of(Q) * heads_of(K).t() / std::sqrt(depth);
  heads_of(O) =
      softmax(where(each_col(position) >= each_row(position), scores, -INFINITY), per_row) *
      heads_of(V);
  X += O * block.mixing;
  X += gelu(layer_norm(X) * block.up) * block.down;
  return X;
}

Eigen::MatrixXd in_eigen(const Half& M) { return to_reference(cast<float>(M)).real(); }

Eigen::MatrixXd by_hand(const Block& block, Eigen::MatrixXd X) {
  const auto normalised = [](Eigen::MatrixXd M) {
    for (auto row : M.rowwise()) {
      row.array() -= row.mean();
      row /= std::sqrt(row.squaredNorm() / width + 1e-5);
    }
    return M;
  };
  const Eigen::MatrixXd Q = normalised(X) * in_eigen(block.query);
  const Eigen::MatrixXd K = normalised(X) * in_eigen(block.key);
  const Eigen::MatrixXd V = normalised(X) * in_eigen(block.value);
  Eigen::MatrixXd O(X.rows(), width);
  for (Index first = 0; first < width; first += depth) {
    for (Index t = 0; t < X.rows(); ++t) {
      const Eigen::RowVectorXd scores =
          Q.row(t).segment(first, depth) * K.block(0, first, t + 1, depth).transpose();
      const Eigen::RowVectorXd shares = (scores / std::sqrt(depth)).array().exp();
      O.row(t).segment(first, depth) = shares / shares.sum() * V.block(0, first, t + 1, depth);
    }
  }
  X += O * in_eigen(block.mixing);
  const Eigen::ArrayXXd H = normalised(X) * in_eigen(block.up);
  const Eigen::MatrixXd activated =
      H / 2 * (1 + (std::sqrt(2 / std::numbers::pi) * (H + 0.044715 * H.cube())).tanh());
  return X + activated * in_eigen(block.down);
}

}  // namespace

int main(int argc, char** argv) try {
  const Block block;
  const Half X = randn<float16>(argc > 1 ? std::stol(argv[1]) : 2048, width);
  Verdict verdict;
  verdict.check("the block", cast<float>(applied(block, X)), by_hand(block, in_eigen(X)), 3e-3);
  return verdict.exit_code();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
