// Fills the kernels of a tiled product, for each of its panels.
#include <lazuli/codegen/skeletons/matmul/holes.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/steps/stage_builder.hpp>

namespace lazuli::detail {
namespace {

using matmul::Panel;
using matmul::Part;
using matmul::Span;

std::string printed(const matmul::ProductForm& form) {
  const auto name = [](const char* type, std::array<const char*, 3> names, auto value) {
    return text(", matmul::", type, "::", names.at(static_cast<std::size_t>(value)));
  };
  const auto part = [&](Part value) { return name("Part", {"whole", "lower", "upper"}, value); };
  return text("matmul::ProductForm{", form.reals, part(form.left), part(form.right), ",\n     ",
              part(form.result).substr(1),
              name("Mirror", {"none", "symmetric", "hermitian"}, form.mirror),
              name("Layers", {"members", "slices"}, form.layers),
              name("Depth", {"at_once", "in_panels"}, form.depth), '}');
}

// The rows change least often, so that their pieces are cut once.
std::vector<Panel> panels_of(const TiledProduct& call) {
  const auto spans = [](Index whole, Index each) {
    std::vector<Span> all;
    for (Index first = 0; first < whole; first += each) {
      all.push_back({first, std::min(first + each, whole)});
    }
    return all;
  };
  const auto& [whole, depth] = call.size;
  const Shape& share = call.panel.result;
  std::vector<Panel> panels;
  for (const Span layers :
       spans(whole.count * call.tiling.slices, share.count * call.tiling.slices)) {
    for (const Span rows : spans(whole.rows, share.rows)) {
      for (const Span cols : spans(whole.cols, share.cols)) {
        if (holds(call.form.result, rows.end - 1, cols.first) ||
            holds(call.form.result, rows.first, cols.end - 1)) {
          for (const Span terms : spans(depth, call.panel.depth)) {
            panels.push_back({rows, cols, terms, layers});
          }
        }
      }
    }
  }
  return panels;
}

class PanelLaunches {
 public:
  PanelLaunches(const TiledProduct& call, const Panel& panel, const Machine& machine)
      : call_(call),
        panel_(panel),
        machine_(machine),
        size_{{panel.rows.size(), panel.cols.size(), panel.layers.size() / call.tiling.slices},
              panel.terms.size()} {}

  [[nodiscard]] Launch narrow() const {
    LaunchBuilder launch = begin("narrow");
    write_factors(call_.left, call_.right, Reads::often, launch);
    write_result(call_, launch);
    const bool is_one_tile = call_.has_one_factor && size_.result.rows <= matmul::narrow_lines;
    const char* same = is_one_tile ? "same_in_one_tile" : "same";
    launch.write("  matmul::multiply_narrow<form, matmul::Sides::",
                 call_.has_one_factor ? same : "distinct", ">(factors, result);\n");
    const Index factor_bytes = pieces_in_a_float(call_.tiling.piece) * size_of(call_.tiling.piece) *
                               matmul::narrow_lines * matmul::chunk_terms;
    return launch.finish({.blocks = call_.places_in(size_),
                          .threads = 128,
                          .shared_bytes = (is_one_tile ? 1 : 2) * factor_bytes,
                          .resident_blocks = matmul::narrow_blocks},
                         machine_);
  }

  [[nodiscard]] Launch small() const {
    LaunchBuilder launch = begin("small_tiles");
    write_factors(call_.left, call_.right, Reads::often, launch);
    write_result(call_, launch);
    launch.write(
        "  matmul::multiply_small<Bounds::",
        size_.depth % (matmul::small_terms / matmul::small_warps) == 0 ? "inside" : "checked",
        ">(factors, result);\n");
    return launch.finish({call_.places_in(size_), 32 * matmul::small_warps}, machine_);
  }

  [[nodiscard]] Launch halves() const {
    LaunchBuilder launch = begin("wide_halves");
    std::string rows;
    std::string sides;
    for (const auto& [stage, name] :
         {std::pair{&call_.left, "left"}, std::pair{&call_.right, "right"}}) {
      const ArrayRef& array = stage->inputs.front();
      const bool lines_adjoin = array.layout() == row_major;
      Strided stored = along_memory(array);
      const bool is_shared = member_stride(array) == 0;
      stored.shape.count = is_shared ? 1 : stored.shape.count;
      launch.add(name, BoxedMatrix{array.address, stored.shape, stored.col_stride,
                                   is_shared ? stored.col_stride : stored.batch_stride});
      sides += text(sides.empty() ? "{&" : ", {&", name, is_shared ? ", 0}" : ", 1}");
      rows += lines_adjoin ? ", TileRows::of_64_lines" : ", TileRows::of_64_terms";
    }
    launch.write("  const matmul::WideHalves<", type_name(call_.type), rows, "> core{", sides,
                 "};\n");
    return finish_wide(launch);
  }

  // The left factor's pieces may be there from the panel before.
  [[nodiscard]] Launch cutting(bool has_left) const {
    constexpr int threads = 512;
    const PieceLayout layout = call_.layout_of(size_);
    const Index left_blocks = has_left ? 0 : layout.left.blocks;
    LaunchBuilder launch = begin("cutting");
    write_factors(scaled(call_.left, 0), scaled(call_.right, 1), Reads::often, launch);
    add_pieces(launch);
    launch.add("left_blocks", static_cast<int>(left_blocks));
    launch.write("  matmul::cut_factors<", threads,
                 ">(factors, left_blocks, left_pieces, right_pieces);\n");
    return launch.finish({.blocks = left_blocks + (call_.shares_pieces() ? 0 : layout.right.blocks),
                          .threads = threads,
                          .shared_bytes = 2 * sizeof(float) * (threads / 32)},
                         machine_);
  }

  [[nodiscard]] Launch floats() const {
    LaunchBuilder launch = begin("wide_floats");
    write_factors(call_.left, call_.right, Reads::seldom, launch);
    add_pieces(launch);
    launch.add("matmul::LineScales", "scales",
               call_.scales.empty()
                   ? std::vector<Field>{nullptr, nullptr}
                   : std::vector<Field>{call_.scales[0].address, call_.scales[1].address});
    launch.add("matmul::Carry", "carry",
               {at(call_.layout_of(call_.panel).carry), call_.size.depth});
    launch.write("  const auto core =\n      matmul::wide_floats<form>(factors, left_pieces, ",
                 "right_pieces, scales, carry);\n");
    return finish_wide(launch);
  }

 private:
  [[nodiscard]] LaunchBuilder begin(std::string_view kernel) const {
    const auto& [rows, cols, terms, layers] = panel_;
    LaunchBuilder launch(kernel);
    launch.add("matmul::Panel", "panel",
               {rows.first, rows.end, cols.first, cols.end, terms.first, terms.end, layers.first,
                layers.end});
    launch.write("  constexpr auto form = ", printed(call_.form), ";\n");
    return launch;
  }

  // Pairs of blocks stay for tile after tile, so that loading overlaps storing. But where the tiles
  // differ in cost, the hardware deals them out better.
  [[nodiscard]] Launch finish_wide(LaunchBuilder& launch) const {
    constexpr Index barrier_bytes = 128;
    write_result(call_, launch);
    launch.write("  matmul::multiply_wide<form>(panel, core, result);\n");
    const matmul::ProductForm& form = call_.form;
    const bool are_alike =
        form.left == Part::whole && form.right == Part::whole && form.result == Part::whole;
    const Index pairs = call_.places_in(size_);
    return launch.finish(
        {.blocks = 2 * (are_alike ? std::min(pairs, machine_.multiprocessors / 2) : pairs),
         .threads = 3 * 128,
         .shared_bytes = matmul::ring_bytes + 2 * matmul::room_bytes + barrier_bytes,
         .resident_blocks = 1,
         .cluster_blocks = 2},
        machine_);
  }

  [[nodiscard]] Address at(Index offset) const {
    return {call_.pieces.home, call_.pieces.slot, offset};
  }

  // A smaller panel at an edge starts each factor where a whole one does.
  void add_pieces(LaunchBuilder& launch) const {
    const PieceLayout whole = call_.layout_of(call_.panel);
    const PieceLayout own = call_.layout_of(size_);
    for (const auto& [side, name] : {std::pair{&PieceLayout::left, "left_pieces"},
                                     std::pair{&PieceLayout::right, "right_pieces"}}) {
      launch.add(text("matmul::CutFactor<", type_name(call_.tiling.piece), '>'), name,
                 {at((whole.*side).pieces), at((whole.*side).sizes),
                  static_cast<int>((own.*side).tiles), static_cast<int>((own.*side).chunks)});
    }
  }

  [[nodiscard]] Stage scaled(const Stage& factor, std::size_t side) const {
    if (call_.scales.empty()) {
      return factor;
    }
    const ArrayRef& scales = call_.scales[side];
    StageBuilder builder({call_.size.depth, scales.shape().rows}, factor);
    const Value element =
        builder.apply(Function::multiply, call_.type,
                      {factor.results.front(), builder.load(scales.transposed())});
    Stage stage = builder.stage();
    stage.results = {element};
    return stage;
  }

  const TiledProduct& call_;
  const Panel& panel_;
  const Machine& machine_;
  ProductSize size_;
};

bool has_same_left(const Panel& a, const Panel& b) {
  return a.rows.first == b.rows.first && a.terms.first == b.terms.first &&
         a.layers.first == b.layers.first;
}

}  // namespace

std::vector<Launch> launches_of(const TiledProduct& call, const Machine& machine) {
  const std::vector<Panel> panels = panels_of(call);
  std::vector<Launch> launches;
  for (std::size_t k = 0; k < panels.size(); ++k) {
    const PanelLaunches of_panel(call, panels[k], machine);
    if (call.cuts_ahead()) {
      launches.push_back(of_panel.cutting(k > 0 && has_same_left(panels[k], panels[k - 1])));
      launches.push_back(of_panel.floats());
    } else if (call.tiling.kernel == Tiling::Kernel::small) {
      launches.push_back(of_panel.small());
    } else {
      launches.push_back(is_half(call.type) ? of_panel.halves() : of_panel.narrow());
    }
  }
  return launches;
}

}  // namespace lazuli::detail
