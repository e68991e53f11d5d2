#include <lazuli/codegen/routines/fft/transform.hpp>
#include <lazuli/codegen/routines/structured/product.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/costs.hpp>
#include <lazuli/core/text.hpp>

#include <numeric>

namespace lazuli::detail {
namespace {

// Frame j of a column starts at its element `start` + j*hop.
LoopBuilder::View framing(Shape frames, Index start, Index hop) {
  return [=](const ArrayRef& column) {
    const Index step = column.strided.row_stride;
    ArrayRef framed = column.shifted(start * step);
    framed.strided = {frames, step, hop * step};
    return framed;
  };
}

Source filtered(const Source& spectra, const Source& response) {
  const Shape shape = spectra.shape();
  const Source each =
      response.viewed(shape, [=](const ArrayRef& ref) { return ref.repeated_over(shape); });
  return {shape, spectra.type(), [spectra = spectra, each = each](LoopBuilder& loop) {
            return loop.builder.apply(Function::multiply, spectra.type(),
                                      {spectra.emit(loop), each.emit(loop)});
          }};
}

Transform transform_of(ElementType signal) {
  return is_complex(signal) ? Transform::forward : Transform::from_real;
}

Transform transform_to(ElementType signal) {
  return is_complex(signal) ? Transform::inverse : Transform::to_real;
}

class Convolution {
 public:
  Convolution(Source signal, Source taps, ArrayRef target, PlanData& plan)
      : signal_(std::move(signal)),
        taps_(std::move(taps)),
        target_(std::move(target)),
        plan_(plan) {}

  // It is the product with a band that has the taps in each column.
  void directly() {
    const Index taps = taps_.shape().rows;
    const Index samples = signal_.shape().rows;
    const StructuredRef band{{StorageScheme::band, MatrixKind::general},
                             {.shape = {length(), samples}, .below = taps - 1},
                             taps_.in_memory(target_.type, plan_).repeated_over({taps, samples})};
    plan_structured_product({1}, band, signal_.in_memory(target_.type, plan_), {0}, target_, plan_);
    plan_.note(Rewrite::Kind::convolution, "the terms are summed directly");
  }

  void whole(Index n) {
    round_trip(signal_, n).cut_to(target_.shape()).write_padded(target_, 0, plan_);
    plan_.note(Rewrite::Kind::convolution, text("by transforms of ", n, " points"));
  }

  // Overlap-save: the start of each frame has wrapped around, and is dropped.
  void in_frames(Index n, Index hop) {
    const Shape frames{n, device::divide_up(length(), hop)};
    is_fused_fft(n, plan_.planning) ? in_fused_frames(frames, hop) : in_stored_frames(frames, hop);
    plan_.note(Rewrite::Kind::convolution,
               text("by overlap-save, in ", frames.cols, " frames of ", n, " points"));
  }

 private:
  [[nodiscard]] Index length() const { return target_.shape().rows; }

  Source response(Index n) {
    return plan_transform(transform_of(target_.type), {{n, 1}, Axes::cols}, taps_, {}, plan_);
  }

  Source round_trip(const Source& columns, Index n) {
    const Signals signals{{n, columns.shape().cols}, Axes::cols};
    const Source filter = response(n);
    const Source spectra = plan_transform(transform_of(target_.type), signals, columns, {}, plan_);
    // A complex spectrum is filtered and transformed where it lies.
    return plan_transform(transform_to(target_.type), signals, filtered(spectra, filter),
                          *spectra.stored(), plan_);
  }

  void in_fused_frames(Shape frames, Index hop) {
    const Index n = frames.rows;
    const LoopBuilder::View view = framing(frames, hop - n, hop);
    const Source filter = response(n);
    const ArrayRef spectra =
        plan_.temporary(complex_type(target_.type),
                        Signals{frames, Axes::cols}.given_by(transform_of(target_.type)));
    const device::ValidRange bins{0, spectra.shape().rows};
    plan_fused(transform_of(target_.type), n,
               {signal_.viewed(frames, view), {0, n, signal_.shape().rows, hop - n, hop}},
               {spectra, bins}, plan_);
    plan_fused(transform_to(target_.type), n, {filtered(Source(spectra), filter), bins},
               {view(target_), {n - hop, n, length(), hop - n, hop}}, plan_);
  }

  void in_stored_frames(Shape frames, Index hop) {
    const Index overlap = frames.rows - hop;
    const ArrayRef padded = plan_.temporary(target_.type, {overlap + frames.cols * hop, 1});
    signal_.write_padded(padded, overlap, plan_);
    const Source results = round_trip(Source(framing(frames, 0, hop)(padded)), frames.rows);
    const auto reduce_to = [&](Shape shape, Index first_frame) {
      const Window valid{shape, overlap, first_frame};
      results.viewed(shape, [=](const ArrayRef& ref) { return ref.part(valid); })
          .write_padded(framing(shape, first_frame * hop, hop)(target_), 0, plan_);
    };
    reduce_to({hop, length() / hop}, 0);
    reduce_to({length() % hop, 1}, length() / hop);
  }

  Source signal_;
  Source taps_;
  ArrayRef target_;
  PlanData& plan_;
};

ArrayRef plainly_stored(const Source& column, ElementType type, PlanData& plan) {
  const ArrayRef ref = column.in_memory(type, plan);
  return ref.is_plain() && !ref.conjugated ? ref : copy_to_temporary(ref, type, plan);
}

// The error of transforms in double is below 2^-46 of the product of the two norms. So where that
// is small enough, rounding gives the exact sums. Elsewhere, NaN asks for them to be summed
// directly.
void round_or_spoil(const ArrayRef& signal, const ArrayRef& taps, const ArrayRef& result,
                    PlanData& plan) {
  const ElementType type = result.type;
  const auto norm_of = [&](const ArrayRef& column) {
    const auto element = [&](LoopBuilder& loop) { return loop.load(column); };
    return add_reduction({Routine::check}, Reducer::norm, type, column.shape(), element, plan);
  };
  LoopBuilder loop(result.shape());
  StageBuilder& builder = loop.builder;
  const Value norms = builder.apply(Function::multiply, type,
                                    {loop.load(norm_of(signal)), loop.load(norm_of(taps))});
  const Value is_exact =
      builder.apply(Function::less, type, {norms, builder.number({0x1p45}, type)});
  // Adding 0 turns -0 into 0.
  const Value rounded = builder.apply(
      Function::add, type,
      {builder.apply(Function::rint, type, {loop.load(result)}), builder.number({0}, type)});
  const Value nan = builder.number({std::numeric_limits<double>::quiet_NaN()}, type);
  loop.close(builder.apply(Function::where, type, {is_exact, rounded, nan}), result, plan);
}

}  // namespace

void plan_convolution(const Source& a, const Source& b, Terms terms, const ArrayRef& target,
                      PlanData& plan) {
  if (a.shape().rows < b.shape().rows) {
    return plan_convolution(b, a, terms, target, plan);
  }
  const auto [n, hop] =
      cheapest_frames({target.type, target.shape().rows, b.shape().rows}, plan.planning);
  if (n == 0) {
    return Convolution(a, b, target, plan).directly();
  }
  const ArrayRef signal = plainly_stored(a, target.type, plan);
  const ArrayRef taps = plainly_stored(b, target.type, plan);
  Convolution convolution(Source(signal), Source(taps), target, plan);
  hop == n ? convolution.whole(n) : convolution.in_frames(n, hop);
  if (terms == Terms::whole_numbers) {
    round_or_spoil(signal, taps, target, plan);
  }
  // A run lies within one frame, and is short enough to share out the work of a long one.
  const Index run = hop <= longest_fused ? hop : std::gcd(hop == n ? 0 : hop, Index{1024});
  plan.add({Routine::check}, MendConvolution{signal, taps, target, run});
}

void plan_plane_convolution(const ArrayRef& a, const ArrayRef& b, Terms terms, const Remap& kept,
                            const ArrayRef& target, PlanData& plan) {
  const ElementType type = target.type;
  const ArrayRef signal = plainly_stored(Source(a), type, plan);
  const ArrayRef taps = plainly_stored(Source(b), type, plan);
  const Shape padded{smooth_length(a.shape().rows + b.shape().rows - 1),
                     smooth_length(a.shape().cols + b.shape().cols - 1)};
  const Signals along{Signals{padded, Axes::cols}.given_by(transform_of(type)), Axes::rows};
  const auto spectrum_of = [&](const ArrayRef& matrix) {
    const Source columns =
        plan_transform(transform_of(type), {{padded.rows, matrix.shape().cols}, Axes::cols},
                       Source(matrix), {}, plan);
    return plan_transform(Transform::forward, along, columns, {}, plan);
  };
  const Source response = spectrum_of(taps);
  const Source columns =
      plan_transform(Transform::inverse, along, filtered(spectrum_of(signal), response), {}, plan);
  const Window window{target.shape(), kept.down.offset, kept.across.offset};
  plan_transform(transform_to(type), {padded, Axes::cols}, columns, {}, plan)
      .viewed(window.shape, [&](const ArrayRef& ref) { return ref.part(window); })
      .write_padded(target, 0, plan);
  plan.note(Rewrite::Kind::convolution, text("by transforms of ", padded, " points"));
  if (terms == Terms::whole_numbers) {
    round_or_spoil(signal, taps, target, plan);
  }
  constexpr Index run = 1024;
  plan.add({Routine::check}, MendConvolution{signal, taps, target, run, window.top, window.left});
}

}  // namespace lazuli::detail
