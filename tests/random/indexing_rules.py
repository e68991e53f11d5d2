"""Indices, shifts, scans, sorts, and the axes of a batch."""

from elementwise_rules import ranked, reduction
from shapes import Size, batch, column, matrix, plus
from writer import rule

EDGES = [f"lazuli::Edge::{name}" for name in ("zero", "nearest", "mirror", "wrap")]


def indices(w, count, bound):
    w.needs_elements(bound)
    return w.declare(f"indices({count}, {bound})")


def picking(w, shape):
    """A larger or smaller shape, and the text that picks this one from it."""
    whole = w.size()
    if shape.rank == "batch" and w.chance(0.5):
        return batch(whole, shape.rows, shape.cols), f"[{indices(w, shape.count, whole)}]"
    if shape.rank == "column":
        return column(whole), f"[{indices(w, shape.rows, whole)}]"
    if w.chance(0.5):
        return shape.resized(whole, shape.cols), f".rows({indices(w, shape.rows, whole)})"
    return shape.resized(shape.rows, whole), f".cols({indices(w, shape.cols, whole)})"


def with_axis(w, shape):
    """The text of an axis, if that shape needs one, and the length of its lines."""
    if shape.rank == "column":
        return "", shape.rows
    return w.pick((", per_col", shape.rows), (", per_row", shape.cols))


def has_lines(shape, kind):
    return shape.rank in ("column", "matrix", "batch")


def has_ordered_lines(shape, kind):
    return has_lines(shape, kind) and not kind.is_complex


@rule(5, has_lines)
def picked(w, shape, kind):
    whole, pick = picking(w, shape)
    return w.formula(whole, kind) + pick


@rule(1, ranked("column"))
def taken_along(w, shape, kind):
    along = w.size()
    source, axis = w.pick((matrix(shape.rows, along), "row"), (matrix(along, shape.rows), "col"))
    return f"take_along({w.formula(source, kind)}, {indices(w, shape.rows, along)}, per_{axis})"


@rule(2, ranked("column", "matrix"))
def summed_by_label(w, shape, kind):
    rows = w.size()
    labels = indices(w, rows, shape.rows)
    if shape.rank == "column" and w.chance(0.3):
        return f"cast<{kind}>(bincount({labels}, {shape.rows}))"
    return f"sum_by({w.formula(shape.resized(rows, shape.cols), kind)}, {labels}, {shape.rows})"


@rule(5, has_lines)
def shifted(w, shape, kind):
    x, edge = w.formula(shape, kind), w.pick(*EDGES)

    def one_shift():
        moves = [w.pick(-2, -1, 0, 0, 1, 1, 7) for _ in range(1 if shape.rank == "column" else 2)]
        by = ", ".join(map(str, moves))
        return f"roll({x}, {by})" if edge == EDGES[-1] else f"shift({x}, {by}, {edge})"

    return f"({' - '.join(one_shift() for _ in range(w.pick(1, 1, 2, 4)))})"


@rule(2, ranked("matrix", "batch"))
def padded_or_tiled(w, shape, kind):
    rows, cols = w.size(), w.size()
    w.needs_elements(rows, cols)
    x = w.formula(shape.resized(rows, cols), kind)
    whole = w.pick(
        f"pad({x}, 3, {shape.rows}, 1, {shape.cols}, {w.pick(*EDGES)})",
        f"repmat({x}, {shape.rows} / {rows} + 2, {shape.cols} / {cols} + 2)",
    )
    w.costs(30, plus(shape.rows, rows), plus(shape.cols, cols), shape.count)
    return f"{whole}.block(1, 0, {shape.rows}, {shape.cols})"


@rule(1.5, ranked("column", "matrix"))
def kronecker(w, shape, kind):
    rows, cols = Size(f"({shape.rows} / 3 + 1)"), Size(f"({shape.cols} / 2 + 1)")
    whole = "kron({}, {})".format(*w.pair(matrix(rows, cols), matrix(Size("3"), Size("2")), kind))
    if shape.rank == "matrix":
        return f"{whole}.block(0, 0, {shape.rows}, {shape.cols})"
    return f"({whole} * {w.formula(column(Size('2')), kind)}).segment(0, {shape.rows})"


@rule(1.5, lambda shape, kind: shape.rank == "matrix" and not kind.is_half)
def convolved_plane(w, shape, kind):
    taps = matrix(Size(str(w.pick(1, 3, 4, 13))), Size(str(w.pick(2, 3, 11))))
    w.costs(5, shape.elements, taps.elements)
    return "conv2({}, {}, lazuli::Conv::same)".format(*w.pair(shape, taps, kind))


@rule(4, has_lines)
def scanned(w, shape, kind):
    axis, _ = with_axis(w, shape)
    if w.chance(0.3):
        longer = (1, 0) if axis != ", per_row" else (0, 1)
        sizes = [plus(n, 1) if more else n for n, more in zip((shape.rows, shape.cols), longer)]
        return f"diff({w.formula(shape.resized(*sizes), kind)}{axis})"
    return f"{w.pick('cumsum', 'cumsum', 'cumprod')}({w.formula(shape, kind)}{axis})"


@rule(3, has_ordered_lines)
def in_order(w, shape, kind):
    axis, length = with_axis(w, shape)
    x, way = w.formula(shape, kind), w.pick("lazuli::ascending", "lazuli::descending")
    return w.pick(
        f"sort({x}{axis}, {way})",
        f"cast<{kind}>(argsort({x}{axis}, {way}))",
        f"topk({x}, {length}{axis}, {way}).values",
    )


@rule(1, has_ordered_lines)
def normalised(w, shape, kind):
    axis, length = with_axis(w, shape)
    w.needs_elements(length)
    return f"softmax({w.formula(shape, kind)}{axis})"


@rule(1.5, lambda shape, kind: shape.rank == "column" and not kind.is_complex)
def statistic(w, shape, kind):
    along = plus(w.size(), 2)
    source, axis = w.pick((matrix(shape.rows, along), "row"), (matrix(along, shape.rows), "col"))
    form = w.pick("median({}, per_{})", "quantile({}, 0.3, per_{})", "var({}, per_{})")
    return form.format(w.formula(source, kind), axis)


@rule(1, lambda shape, kind: shape.rank == "column" and not kind.is_complex)
def searched(w, shape, kind):
    size = w.size()
    w.costs(10, size, shape.rows)
    x, v = w.formula(column(size), kind), w.formula(shape, kind)
    return f"cast<{kind}>(searchsorted(sort({x}), {v}))"


@rule(0.5, lambda shape, kind: shape.rank == "matrix" and not kind.is_complex)
def distances(w, shape, kind):
    size = w.size()
    w.costs(10, shape.elements, size)
    return "sqdist({}, {})".format(
        *w.pair(matrix(shape.rows, size), matrix(shape.cols, size), kind)
    )


@rule(5, ranked("batch"))
def along_members(w, shape, kind):
    q = w.formula(shape, kind)
    if w.chance(0.3):
        return f"({q} % each_member({w.formula(column(shape.count), kind)}))"
    if w.chance(0.3):
        return f"trimat({q}, {w.choice('triangle')}, {w.choice('diag')})"
    name, axis, along = w.pick(("each_row", "col", shape.rows), ("each_col", "row", shape.cols))
    return f"({q} - {name}({reduction(w, shape, kind, f', per_{axis}', [along])}))"


@rule(2, lambda shape, kind: shape.rank == "batch" and kind.is_complex)
def transformed_members(w, shape, kind):
    w.costs(8, shape.elements, plus(shape.rows, shape.cols))
    w.costs(4, shape.count, plus(shape.rows, shape.cols), plus(shape.rows, shape.cols))
    return w.pick("dft({}, per_col)", "idft({}, per_row)", "dft2({})").format(
        w.formula(shape, kind)
    )


@rule(1, ranked("matrix"))
def over_members(w, shape, kind):
    members = batch(plus(w.size(), 1), shape.rows, shape.cols)
    return f"sum({w.formula(members, kind)}, lazuli::across_members)"
