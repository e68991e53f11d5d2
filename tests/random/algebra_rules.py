"""Products, structure, solves and transforms."""

from shapes import ONE, Size, bins, column, matrix, packed, plus, row, stacked
from writer import rule


def is_blas(*ranks):
    return lambda shape, kind: shape.rank in ranks and not kind.is_half


def factors(w, shape, inner):
    """The shapes of two factors whose product has `shape`."""
    w.costs(shape.elements, inner)
    if shape.rank == "batch":
        left, right = shape.resized(shape.rows, inner), shape.resized(inner, shape.cols)
        shared = matrix(shape.rows, inner), matrix(inner, shape.cols)
        return w.pick((left, right), (left, right), (shared[0], right), (left, shared[1]))
    left = row(inner) if shape.rank == "row" else matrix(shape.rows, inner)
    return left, column(inner) if shape.rank == "column" else matrix(inner, shape.cols)


@rule(22, lambda shape, kind: shape.rank != "scalar")
def product(w, shape, kind):
    inner = w.pick(w.size(), w.size(), shape.rows if shape.rank != "row" else shape.cols)
    return "({} * {})".format(*w.pair(*factors(w, shape, inner), kind))


@rule(3, lambda shape, kind: shape.rank == "matrix")
def outer_product(w, shape, kind):
    return "({} * {})".format(*w.pair(column(shape.rows), row(shape.cols), kind))


@rule(6, lambda shape, kind: shape.is_square)
def symmetric_product(w, shape, kind):
    inner, flip = w.size(), w.pick(".t()", ".h()")
    w.costs(shape.elements, inner)
    a = w.formula(shape.resized(shape.rows, inner), kind)
    if w.chance(0.6):
        return f"({a} * {a}{flip})"
    b = w.formula(shape.resized(shape.rows, inner), kind)
    return f"({a} * {b}{flip} + {b} * {a}{flip})"


@rule(2, lambda shape, kind: shape.rank == "matrix" and not kind.is_complex)
def layer(w, shape, kind):
    name, size = w.pick(("each_row", shape.cols), ("each_col", shape.rows))
    bias = w.formula(column(size), kind)
    return f"{w.pick('relu', 'gelu', '')}({product(w, shape, kind)} + {name}({bias}))"


def wrapped(w, name, arguments, storage, kind, plain=False):
    """A wrapper of an operand that holds NaN wherever it is not read, or else of a formula."""
    if not plain and w.chance(0.25):
        return f"{name}({w.formula(storage, kind)}, {arguments})"
    contents = f"stored_for([&](const Exact& a) {{ return {name}(a, {arguments}); }})"
    return f"{name}({w.operand(storage, kind, contents)}, {arguments})"


def square_wrapper(w, n, kind, names, plain=False):
    name = w.pick(*names)
    arguments = w.choice("triangle") + (f", {w.choice('diag')}" if name[0] == "t" else "")
    if name[1] == "p":
        storage = column(packed(n))
    elif name[1] == "b":
        storage = matrix(plus(w.choice("beside_diagonal"), 1), n)
    else:
        storage = matrix(n, n)
    w.costs(40, n, n)
    return wrapped(w, name, arguments, storage, kind, plain)


HERMITIAN = ["hermat", "hpmat", "hbmat"]
TRIANGULAR = ["trimat", "tpmat", "tbmat"]
WRAPPERS = ["symmat", "spmat", "sbmat", *HERMITIAN, *TRIANGULAR]


@rule(14, lambda shape, kind: shape.rank == "matrix" and shape.is_square)
def structured_square(w, shape, kind):
    if w.chance(0.2):
        return f"diagmat({w.formula(column(shape.rows), kind)})"
    return square_wrapper(w, shape.rows, kind, WRAPPERS)


@rule(5, lambda shape, kind: shape.rank == "matrix")
def structured_rectangle(w, shape, kind):
    w.costs(40, shape.elements)
    name = w.pick("trimat", "gbmat", "gbmat" if kind.is_half else "sparse")
    if name == "sparse":
        return w.declare(f"sparse<{kind}>({{{shape.rows}, {shape.cols}}})")
    if name == "trimat":
        return wrapped(w, name, f"{w.choice('triangle')}, {w.choice('diag')}", shape, kind)
    below, above = w.choice("beside_diagonal"), w.choice("beside_diagonal")
    storage = matrix(Size(f"({below} + {above} + 1)"), shape.cols)
    return wrapped(w, name, f"{shape.rows}, {below}, {above}", storage, kind)


@rule(8, lambda shape, kind: shape.rank in ("column", "matrix", "batch"))
def structured_product(w, shape, kind):
    from_left = shape.rank == "column" or w.chance(0.6)
    n = shape.rows if from_left else shape.cols
    w.costs(shape.elements, n)
    structured = w.pick(structured_square, structured_square, structured_rectangle)
    a = structured(w, matrix(n, n), kind) + w.pick("", "", ".t()", ".h()")
    b = w.formula(shape, kind)
    return f"({a} * {b})" if from_left else f"({b} * {a})"


@rule(25, lambda shape, kind: shape.rank == "column" and shape.rows.source == "pack")
def packing(w, shape, kind):
    (n,) = shape.rows.parts
    return f"pack({w.formula(matrix(n, n), kind)}, {w.choice('triangle')})"


def definite(w, n, kind):
    with w.under([]):
        if w.chance(0.6):
            return square_wrapper(w, n, kind, HERMITIAN, plain=True)
        a = w.operand(matrix(n, n), kind, "regular")
        return w.pick(f"({a}.h() * {a})", f"({a} * {a}.h() + $eye())")


def regular(w, n, kind):
    """A well-conditioned matrix. It never holds NaN: a solve is checked even in a dropped term."""
    w.costs(6, n, n, n)
    with w.under([]):

        def triangular():
            return square_wrapper(w, n, kind, TRIANGULAR, plain=True)

        a = w.pick(
            lambda: w.operand(matrix(n, n), kind, "regular"),
            lambda: w.operand(matrix(n, n), kind, "regular"),
            lambda: f"spd({definite(w, n, kind)})",
            lambda: square_wrapper(w, n, kind, WRAPPERS, plain=True),
            triangular,
            lambda: f"({triangular()} * {triangular()})",
            lambda: f"({triangular()} + $eye())",
            lambda: f"diagmat({w.operand(column(n), kind)} + 3)",
        )()
    return w.pick("{}", "{}", "{}", "{}.t()", "{}.h()", "(2 * {})", "conj({})").format(a)


@rule(6, is_blas("column", "matrix"))
def solution(w, shape, kind):
    n = shape.rows
    w.costs(shape.elements, n)
    a, b = regular(w, n, kind), w.formula(shape, w.pick(kind, kind, kind.real))
    return w.pick(f"solve({a}, {b})", f"(inv({a}) * {b})")


@rule(3, is_blas("row", "matrix"))
def solution_from_the_right(w, shape, kind):
    w.costs(shape.elements, shape.cols)
    return f"({w.formula(shape, kind)} * inv({regular(w, shape.cols, kind)}))"


@rule(2, lambda shape, kind: shape.rank == "matrix" and shape.is_square and not kind.is_half)
def inverse(w, shape, kind):
    return f"inv({regular(w, shape.rows, kind)})"


@rule(1.5, is_blas("column", "matrix"))
def kept_factorisation(w, shape, kind):
    n = shape.rows
    w.costs(6, n, n, n)
    w.costs(shape.elements, n)
    name = w.pick("lu", "qr", "chol")
    a = definite(w, n, kind) if name == "chol" else regular(w, n, kind)
    return f"${name}({a}).solve({w.formula(shape, kind)})"


@rule(1, is_blas("column", "matrix"))
def least_squares(w, shape, kind):
    tall = stacked(shape.rows, w.size())
    w.costs(6, tall, shape.rows, plus(shape.rows, shape.cols))
    with w.under([]):
        a = w.operand(matrix(tall, shape.rows), kind, "regular")
    return f"solve({a}, {w.formula(shape.resized(tall, shape.cols), kind)})"


@rule(6, is_blas("batch"))
def batched_solution(w, shape, kind):
    square = shape.resized(shape.rows, shape.rows)
    w.costs(6, square.elements, plus(shape.rows, shape.cols))
    with w.under([]):
        a = w.operand(square, kind, "regular")
    b = w.formula(shape, kind)
    return w.pick(
        f"solve({a}, {b})",
        f"(inv({a}.t()) * {b})",
        f"solve(spd({a} * {a}.h()), {b})",
        f"$chol({a}.h() * {a}).solve({b})",
    )


@rule(5, is_blas("scalar"))
def determinant(w, shape, kind):
    name = "det" if kind.is_complex else w.pick("det", "logdet")
    return f"{name}({regular(w, w.size(), kind)})"


@rule(1.5, lambda shape, kind: shape.rank == "column" and not kind.is_complex and not kind.is_half)
def spectrum(w, shape, kind):
    n, source = shape.rows, w.pick(kind, kind.complex)
    if w.chance(0.5):
        w.costs(10, n, n, n)
        return f"$eigh({definite(w, n, source)}).values"
    longer = plus(n, w.pick(0, 3))
    w.costs(60, longer, longer, longer)
    with w.under([]):
        return f"$svd({w.operand(w.pick(matrix(n, longer), matrix(longer, n)), source)}).s"


def signals(w, shape):
    """The transformed size, the axis argument, and the shape for any other length of signal."""
    if shape.rank == "column":
        return shape.rows, "", column
    if shape.cols.source == "rdft" or (shape.rows.source != "rdft" and w.chance(0.4)):
        return shape.cols, ", per_row", lambda n: matrix(shape.rows, n)
    return shape.rows, ", per_col", lambda n: matrix(n, shape.cols)


def transformed(w, shape, n):
    w.needs_elements(n)
    w.costs(4, n, n, plus(shape.rows if n == shape.cols else shape.cols, 4))


@rule(9, lambda shape, kind: shape.rank in ("column", "matrix") and kind.is_complex)
def transform(w, shape, kind):
    n, axis, of_length = signals(w, shape)
    transformed(w, shape, n)
    source = w.pick(kind, kind.real)
    if n.source == "rdft":
        w.needs_elements(n.parts[0])
        return f"rdft({w.formula(of_length(n.parts[0]), kind.real)}{axis})"
    if w.chance(0.2):
        return f"dft({w.formula(of_length(w.size()), source)}, {n}{axis})"
    if shape.rank == "matrix" and w.chance(0.2):
        transformed(w, shape, shape.rows)
        transformed(w, shape, shape.cols)
        return f"{w.pick('dft2', 'idft2')}({w.formula(shape, source)})"
    if w.chance(0.3):
        x, h = w.formula(shape, source), w.formula(shape, kind)
        return f"idft(dft({x}{axis}) % {h}{axis})"
    return f"{w.pick('dft', 'idft')}({w.formula(shape, source)}{axis})"


@rule(3, lambda shape, kind: is_blas("column", "matrix")(shape, kind) and not kind.is_complex)
def real_inverse_transform(w, shape, kind):
    n, axis, of_length = signals(w, shape)
    transformed(w, shape, n)
    return f"irdft({w.formula(of_length(bins(n)), kind.complex)}, {n}{axis})"


@rule(4, is_blas("column"))
def convolution(w, shape, kind):
    whole = shape.rows.source == "conv"
    x, h = shape.rows.parts if whole else (plus(shape.rows, ONE), plus(w.size(), ONE))
    w.costs(10, plus(x, h), h)
    text = "conv({}, {})".format(*w.pair(column(x), column(h), kind))
    return text if whole else f"{text}.segment({h} / 2, {shape.rows})"
