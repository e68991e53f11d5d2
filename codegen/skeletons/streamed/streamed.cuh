// The kernel for a formula on a product, whose rows are reduced or multiplied again. In each block
// one thread copies tiles of the factors. Two warpgroups multiply them, compute the formula in
// their registers, and give its terms to a sink.
#pragma once
#include <lazuli/codegen/skeletons/streamed/held_rows.cuh>
#include <lazuli/codegen/skeletons/streamed/masks.cuh>
#include <lazuli/codegen/skeletons/streamed/unrolled.cuh>

namespace lazuli::detail::device::streamed {

// A warpgroup's rows of the matrix that is not stored. An element of the formula is a function of
// the product's element.
template <Form F, class Rows, class Formula, class Masking>
struct StreamedMatrix {
  using Sums = typename Rows::Sums;
  static constexpr bool is_masked = !is_same<Masking, NoMask>;

  Rows rows;
  Formula elements;
  Masking mask;

  // The formula's loads are on their way during the product. A column past `first + last` repeats
  // that one.
  __device__ auto tile(Index first, int last, bool is_all_shown, const float* norms,
                       Ring<F>& ring) const {
    const Index own_first = first + Sums::n_of(0);
    Sums sums;
    Run<decltype(elements.at(0, 0)(0)), Sums::size> terms;
    const auto load = [&](Bounds cols) {
      const auto finish = started<Sums::size>([&](int e) {
        const Index j = cols == Bounds::inside ? own_first + offset_in_row(e)
                                               : first + lesser(Sums::n_of(e), last);
        const auto inputs = elements.load(rows.row(row_of(e)), j);
        return [=, this, &sums, &terms] { terms.at[e] = inputs(elements.element)(sums.at[e]); };
      });
      if (cols == Bounds::checked) {
        // Without this the compiler would join the two ways, and lose the constant offsets.
        asm volatile("" ::: "memory");
      }
      return finish;
    };
    const auto compute = last == F.cols - 1 ? load(Bounds::inside) : load(Bounds::checked);
    sums = rows.tile(first, norms, ring);
    compute();
    if constexpr (is_masked) {
      if (!is_all_shown) {
        const MaskedRow own[] = {mask.template row<F.cols>(rows.row(0), first, last),
                                 mask.template row<F.cols>(rows.row(1), first, last)};
#pragma unroll
        for (int e = 0; e < Sums::size; ++e) {
          terms.at[e] = own[row_of(e)].shows(Sums::n_of(e)) ? terms.at[e] : mask.hidden;
        }
      }
    }
    return terms;
  }

  // The terms of the thread's two rows in one column, without the tensor cores.
  [[nodiscard]] __device__ Run<float, 2> exactly(Index j) const {
    const Run<float, 4> sums = rows.exactly(j);
    Run<float, 2> terms;
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      terms.at[which] = elements.at(rows.row(which), j)(sums.at[2 * which]);
      if constexpr (is_masked) {
        terms.at[which] = mask.shows(rows.row(which), j) ? terms.at[which] : mask.hidden;
      }
    }
    return terms;
  }
};

// Where there are too few rows to fill the chip, the columns are dealt out in slices. The last
// warpgroup to finish merges their sinks, in a fixed order.
struct Slices {
  char* sinks;
  unsigned* arrivals;
  int count;

  // Returns whether the sink is now whole. `place` numbers the warpgroups' rows.
  template <class Sink>
  __device__ bool gather(Sink& sink, Index place, int slice) const {
    if (count == 1) {
      return true;
    }
    Sink* const all =
        reinterpret_cast<Sink*>(sinks) + place * count * warpgroup_size + thread() % warpgroup_size;
    all[slice * warpgroup_size] = sink;
    sync_warpgroup();
    if (!any_in_warpgroup(thread() % warpgroup_size == 0 &&
                          arrives_last(arrivals + place, count))) {
      return false;
    }
    sink = all[0];
#pragma unroll 1
    for (int other = 1; other < count; ++other) {
      sink.merge(all[other * warpgroup_size]);
    }
    return true;
  }
};

// What a pair of blocks does at a time.
struct Share {
  int member;
  Index top;
  Index place;  // among the pairs' rows of all members
  int slice;
  Tiles tiles;
};

__device__ inline Span rows_from(Index top, int count, const Extent& extent) {
  return {lesser(top, extent.rows - 1), lesser(top + count, extent.rows)};
}

// Pairs that run together stream the same tiles. Under a causal mask, the k-th rows from the bottom
// and those from the top together take the same time for every k, so a pair does both. All the
// lanes of a warp call it.
template <Form F, class Sink, class Masking, class Visit>
__device__ void for_each_share(const Extent& extent, int slices, const Masking& mask,
                               const Visit& visit) {
  const auto down = static_cast<unsigned>(divide_up(extent.rows, pair_rows));
  const unsigned count = down * slices * static_cast<unsigned>(extent.members);
  const unsigned pairs = gridDim.x / 2;
  const unsigned run = !is_same<Masking, NoMask> && count > pairs ? 2 : 1;
  for (unsigned share = blockIdx.x / 2 * run; share < count;
       share += (share + 1) % run == 0 ? (pairs - 1) * run + 1 : 1) {
    const unsigned k = share % down;
    const Index in_member = k % run == 0 ? down - 1 - k / run : k / run;
    const auto slice = static_cast<int>(share / down % slices);
    const auto member = static_cast<int>(share / down / slices);
    Tiles all{0, static_cast<int>(divide_up(extent.cols, F.cols))};
    if constexpr (!is_same<Masking, NoMask>) {
      if (Sink::ignores(mask.hidden)) {
        all = mask.template tiles<F.cols>(
            Shown::partly, rows_from(in_member * pair_rows, pair_rows, extent), extent.cols);
      }
    }
    const int each = (all.end - all.first + slices - 1) / slices;
    const int first = all.first + slice * each;
    visit(Share{member,
                in_member * pair_rows,
                Index{member} * down + in_member,
                slice,
                {first, lesser(first + each, all.end)}});
  }
}

// The generated code gives a function from a member to each of these.
template <class Left, class Right, class CentredLeft, class Terms, class Ending>
struct Holes {
  Left left;
  Right right;
  CentredLeft centred_left;
  Terms terms;
  Ending ending;  // what the sink needs to store its results
};

template <class... Each>
__device__ Holes<Each...> holes(Each... each) {
  return {each...};
}

template <Form F, class Piece, class Sink, class Generated, class Masking>
__device__ void consume(const Share& share, const Extent& extent, const Streams<F>& streams,
                        const Slices& slices, const Generated& of, const Masking& mask,
                        Ring<F>& ring) {
  const int own = 2 * rank_in_pair() + warpgroup();
  const Index top = share.top + own * warpgroup_lines;
  const Index member = extent.first_member + share.member;
  const auto left = factor_of(of.left(member), extent.depth, extent.rows);
  const auto right = factor_of(of.right(member), extent.depth, extent.cols);
  using Rows = HeldRows<F, Piece, decltype(left), decltype(right)>;
  StreamedMatrix<F, Rows, decltype(of.terms(0)), Masking> matrix{
      {left, right, top}, of.terms(member), mask};
  matrix.rows.hold(factor_of(of.centred_left(member), extent.depth, extent.rows));
  Tiles all_shown = share.tiles;
  if constexpr (decltype(matrix)::is_masked) {
    all_shown = mask.template tiles<F.cols>(Shown::wholly, rows_from(top, warpgroup_lines, extent),
                                            extent.cols);
  }

  Sink sink;
  if constexpr (F.width > 0) {
    Turns<F>::wait();
  }
#pragma unroll 1
  for (int tile = share.tiles.first; tile < share.tiles.end; ++tile) {
    const Index first = Index{tile} * F.cols;
    const auto last = static_cast<int>(lesser<Index>(extent.cols - first, F.cols) - 1);
    sink.add(
        matrix.tile(first, last, all_shown.has(tile), streams.norms_of(share.member, tile), ring),
        first, last, ring);
  }
  if constexpr (F.width > 0) {
    Turns<F>::pass();
  }
  if (slices.gather(sink, 4 * share.place + own, share.slice)) {
    sink.finish(matrix, of.ending(member));
  }
}

template <Form F, class Piece, class Sink, int SinkBytes, class Generated, class Masking>
__device__ void stream_product(const Extent& extent, const Streams<F>& streams,
                               const Slices& slices, const Generated& of, const Masking& mask) {
  static_assert(sizeof(Sink) <= SinkBytes);
  const SharedAddress stages = address_of(tile_memory()) + F.held_bytes();
  Ring<F> ring(stages, stages + F.stages() * F.stage_bytes());
  // Neither block may end while the other can still signal its barriers.
  if (warpgroup() == block_rows / warpgroup_lines) {
    keep_only_registers<40>();
    if (warp() % 4 == 0) {
      for_each_share<F, Sink>(extent, slices.count, mask, [&](const Share& share) {
        for (int tile = share.tiles.first; tile < share.tiles.end && lane() == 0; ++tile) {
          streams.load(share.member, tile, ring);
        }
        __syncwarp();
      });
    }
    sync_cluster();
  } else {
    take_registers<232>();
    Turns<F>::start();
    for_each_share<F, Sink>(extent, slices.count, mask, [&](const Share& share) {
      consume<F, Piece, Sink>(share, extent, streams, slices, of, mask, ring);
    });
    sync_cluster();
  }
}

}  // namespace lazuli::detail::device::streamed
