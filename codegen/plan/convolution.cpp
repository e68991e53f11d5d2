#include <lazuli/codegen/plan/convolution.hpp>

#include <lazuli/codegen/plan/convolution_costs.hpp>
#include <lazuli/codegen/plan/structured_product.hpp>
#include <lazuli/codegen/plan/transform.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

// Frame j of a column starts at its element `start` + j*hop.
OpenPass::View framing(Shape frames, Index start, Index hop) {
  return [=](const Place& column) {
    const Index step = column.strided.row_stride;
    Place framed = column.shifted(start * step);
    framed.strided = {frames, step, hop * step};
    return framed;
  };
}

class Convolution {
 public:
  Convolution(Source signal, Source taps, Place target, PlanData& plan)
      : signal_(std::move(signal)),
        taps_(std::move(taps)),
        target_(std::move(target)),
        plan_(plan) {}

  // It is the product with a band that has the taps in each column.
  void directly() {
    const Index taps = taps_.shape().rows;
    const Index samples = signal_.shape().rows;
    const Structured band{{Scheme::band, Fill::general},
                          {.shape = {length(), samples}, .below = taps - 1},
                          taps_.placed(target_.type, plan_).repeated_over({taps, samples})};
    plan_structured_product({1}, band, signal_.placed(target_.type, plan_), {0}, target_, plan_);
    plan_.note(Rewrite::Kind::convolution, "the terms are summed directly");
  }

  void whole(Index n) {
    round_trip(signal_, n).cut_to(target_.shape()).write_padded(target_, 0, plan_);
    plan_.note(Rewrite::Kind::convolution, text("by transforms of ", n, " points"));
  }

  // Overlap-save: the start of each frame has wrapped around, and is dropped.
  void in_frames(Index n, Index hop) {
    const Shape frames{n, device::divide_up(length(), hop)};
    is_fused(n, plan_.planning) ? in_fused_frames(frames, hop) : in_stored_frames(frames, hop);
    plan_.note(Rewrite::Kind::convolution,
               text("by overlap-save, in ", frames.cols, " frames of ", n, " points"));
  }

 private:
  [[nodiscard]] Index length() const { return target_.shape().rows; }
  [[nodiscard]] Transform there() const {
    return is_complex(target_.type) ? Transform::forward : Transform::from_real;
  }
  [[nodiscard]] Transform back() const {
    return is_complex(target_.type) ? Transform::inverse : Transform::to_real;
  }

  Source response(Index n) {
    return plan_transform(there(), {{n, 1}, Axes::cols}, taps_, {}, plan_);
  }

  static Source filtered(const Source& spectra, const Source& response) {
    const Shape shape = spectra.shape();
    const Source each =
        response.viewed(shape, [=](const Place& place) { return place.repeated_over(shape); });
    return {shape, spectra.type(), [=](OpenPass& pass) {
              return pass.builder.apply(Function::multiply, spectra.type(),
                                        {spectra.emit(pass), each.emit(pass)});
            }};
  }

  Source round_trip(const Source& columns, Index n) {
    const Signals signals{{n, columns.shape().cols}, Axes::cols};
    const Source filter = response(n);
    const Source spectra = plan_transform(there(), signals, columns, {}, plan_);
    // A complex spectrum is filtered and transformed where it lies.
    return plan_transform(back(), signals, filtered(spectra, filter), *spectra.stored(), plan_);
  }

  void in_fused_frames(Shape frames, Index hop) {
    const Index n = frames.rows;
    const OpenPass::View view = framing(frames, hop - n, hop);
    const Source filter = response(n);
    const Place spectra =
        plan_.temporary(complex_type(target_.type), Signals{frames, Axes::cols}.given_by(there()));
    const device::Reach bins{0, spectra.shape().rows};
    plan_fused(there(), n,
               {signal_.viewed(frames, view), {0, n, signal_.shape().rows, hop - n, hop}},
               {spectra, bins}, plan_);
    plan_fused(back(), n, {filtered(Source(spectra), filter), bins},
               {view(target_), {n - hop, n, length(), hop - n, hop}}, plan_);
  }

  void in_stored_frames(Shape frames, Index hop) {
    const Index overlap = frames.rows - hop;
    const Place padded = plan_.temporary(target_.type, {overlap + frames.cols * hop, 1});
    signal_.write_padded(padded, overlap, plan_);
    const Source results = round_trip(Source(framing(frames, 0, hop)(padded)), frames.rows);
    const auto keep = [&](Shape shape, Index first_frame) {
      const Window valid{shape, overlap, first_frame};
      results.viewed(shape, [=](const Place& place) { return place.part(valid); })
          .write_padded(framing(shape, first_frame * hop, hop)(target_), 0, plan_);
    };
    keep({hop, length() / hop}, 0);
    keep({length() % hop, 1}, length() / hop);
  }

  Source signal_;
  Source taps_;
  Place target_;
  PlanData& plan_;
};

}  // namespace

void plan_convolution(const Source& a, const Source& b, const Place& target, PlanData& plan) {
  if (a.shape().rows < b.shape().rows) {
    return plan_convolution(b, a, target, plan);
  }
  Convolution convolution(a, b, target, plan);
  const auto [n, hop] =
      cheapest_frames({target.type, target.shape().rows, b.shape().rows}, plan.planning);
  if (n == 0) {
    return convolution.directly();
  }
  hop == n ? convolution.whole(n) : convolution.in_frames(n, hop);
}

}  // namespace lazuli::detail
