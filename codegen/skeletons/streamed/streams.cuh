// The factors that stream past a block. They are cut once, and written just as the tensor cores
// want them in shared memory, so plain copies can fetch them.
#pragma once
#include <lazuli/codegen/skeletons/streamed/ring_products.cuh>

namespace lazuli::detail::device::streamed {

// Of the matrix that is not stored, and of the sums that make it.
struct Extent {
  Index rows;
  Index cols;
  Index first_member;  // of those that a launch has
  Index members;
  Index depth;
  Index width;  // of the second factor
};

// Each has the tiles of its members in turn. A factor that all members share has one member.
template <Form F>
struct Streams {
  char* right;
  float* norms;  // of the right factor's lines
  char* second;
  int tiles;
  int right_members;
  int second_members;

  [[nodiscard]] __device__ const float* norms_of(int member, int tile) const {
    return norms + number_of(member, right_members, tile) * F.cols;
  }

  // One thread of each block calls it.
  __device__ void load(int member, int tile, Ring<F>& ring) const {
    copy<F.steps, F.cols>(right + number_of(member, right_members, tile) * F.right_tile_bytes(),
                          ring);
    if constexpr (F.width > 0) {
      copy<F.cols / step_terms, F.width>(
          second + number_of(member, second_members, tile) * F.second_tile_bytes(), ring);
    }
  }

 private:
  [[nodiscard]] __device__ Index number_of(int member, int members, int tile) const {
    return Index{lesser(member, members - 1)} * tiles + tile;
  }

  // Each block fetches half of a stage for both.
  template <int Steps, int Lines>
  __device__ static void copy(const char* from, Ring<F>& ring) {
    constexpr int bytes = F.steps_in_a_stage() * F.step_bytes(Lines);
    const int half = rank_in_pair() * bytes / 2;
#pragma unroll 1
    for (int stage = 0; stage < Steps / F.steps_in_a_stage(); ++stage) {
      ring.fill_next(bytes).template copy<CopyTo::pair>(half, from + stage * bytes + half,
                                                        bytes / 2);
    }
  }
};

// Each block cuts one tile. Those of the right factor come first.
template <Form F, class Piece, class Right, class Second>
__device__ void cut_streams(const Extent& extent, const Streams<F>& to, const Right& right_of,
                            const Second& second_of) {
  const Index of_right = Index{to.right_members} * to.tiles;
  const Index block = blockIdx.x;
  const Index number = block < of_right ? block : block - of_right;
  const Index member = static_cast<int>(number) / to.tiles;
  const Index first_col = (number - member * to.tiles) * F.cols;
  if (block < of_right && warp() < F.cols / warp_lines) {
    const Run<float, 2> norms =
        line_cutter<F, Piece, F.cols>(
            factor_of(right_of(extent.first_member + member), extent.depth, extent.cols), first_col,
            warp(), to.right + number * F.right_tile_bytes())
            .template cut<F.steps>(0);
    if (const int which = lane() % 4; F.pairing == Pairing::distance && which < 2) {
      to.norms[number * F.cols + warp() * warp_lines + own_line(which)] =
          which == 0 ? norms.at[0] : norms.at[1];
    }
  }
  if constexpr (F.width > 0) {
    if (block >= of_right && warp() < F.width / warp_lines) {
      line_cutter<F, Piece, F.width>(
          factor_of(second_of(extent.first_member + member), extent.cols, extent.width), 0, warp(),
          to.second + number * F.second_tile_bytes())
          .template cut<F.cols / step_terms>(first_col);
    }
  }
}

}  // namespace lazuli::detail::device::streamed
