"""Arithmetic, functions, masks, reductions, parts and generators."""

from shapes import SCALAR, TYPES, Size, Type, batch, column, matrix, plus
from writer import rule


def always(shape, kind):
    return True


def is_real(shape, kind):
    return not kind.is_complex


def ranked(*ranks):
    return lambda shape, kind: shape.rank in ranks


is_array = ranked("column", "row", "matrix", "batch")


def mask(w, shape, kind):
    a, b = w.formula(shape, kind.real), w.formula(shape, kind.real)
    return w.pick(
        f"({a} > 0)",
        f"({a} > {b})",
        f"(!({a} <= {b}))",
        f"(({a} > 0) && ({b} <= 0.5))",
        f"(({a} > 0.25) || ({a} > {b}))",
        f"eval({a} > {b})",
    )


@rule(12, always)
def sum_of_two(w, shape, kind):
    return "({} {sign} {})".format(*w.pair(shape, shape, kind), sign=w.pick("+", "+", "-"))


@rule(4, always)
def elementwise_product(w, shape, kind):
    a, b = w.pair(shape, shape, kind)
    by = "*" if shape == SCALAR else "%"
    return w.pick(f"({a} {by} {b})", f"({a} {by} {b})", f"({b} {by} {a} / (abs({a}) + 1))")


@rule(9, is_array)
def scaled(w, shape, kind):
    coefficient = w.pick(w.number, w.number, lambda k: w.operand(SCALAR, k))(kind)
    with w.under([*w.coefficients, coefficient]):
        term = w.formula(shape, w.pick(kind, kind, kind.real))
    return w.pick(
        f"({coefficient} * {term})", f"({coefficient} * {term})", f"({term} * {coefficient})"
    )


@rule(4, always)
def with_literal(w, shape, kind):
    form = w.pick("(2 * {})", "({} * 0.5)", "(-{})", "({} / 3)", "({} + 1)", "(2 - {})")
    return form.format(w.formula(shape, kind))


@rule(2, is_array)
def with_scalar(w, shape, kind):
    a, s = w.pair(shape, SCALAR, kind)
    return w.pick(f"({s} * {a})", f"({a} - {s})", f"({s} + {a})")


@rule(2, always)
def any_function(w, shape, kind):
    return w.pick("conj({})", "exp({})", "sin({})", "pow({}, 2)", "pow({}, 3)").format(
        w.formula(shape, kind)
    )


@rule(4, is_real)
def real_function(w, shape, kind):
    names = ["abs", "relu", "gelu", "sigmoid", "tanh", "erf", "floor", "sign"]
    forms = [name + "({})" for name in names]
    forms += ["sqrt(abs({}) + 1)", "log(abs({}) + 1)", "clamp({}, -0.5, 0.25)"]
    return w.pick(*forms).format(w.formula(shape, kind))


@rule(1, is_real)
def function_of_two(w, shape, kind):
    return "{name}({}, {})".format(*w.pair(shape, shape, kind), name=w.pick("min", "max", "excess"))


@rule(2, lambda shape, kind: not kind.is_complex and not kind.is_half)
def part_of_complex(w, shape, kind):
    return w.pick("real({})", "imag({})", "abs({})", "pow(abs({}), 2)").format(
        w.formula(shape, kind.complex)
    )


@rule(1.5, is_array)
def selection(w, shape, kind):
    condition = mask(w, shape, kind)
    if w.chance(0.3):
        return f"({w.formula(shape, kind)} % {condition})"
    return "where({}, {}, {})".format(condition, *w.pair(shape, shape, kind))


@rule(1.5, always)
def conversion(w, shape, kind):
    source = w.pick(*[other for other in TYPES if kind.is_complex or not other.is_complex])
    return f"cast<{kind}>({w.formula(shape, source)})"


@rule(0.5, always)
def stored(w, shape, kind):
    return f"eval({w.formula(shape, kind)})"


@rule(5, is_array)
def flipped(w, shape, kind):
    return w.formula(shape.transposed, kind) + w.pick(".t()", ".h()")


@rule(2.5, ranked("matrix"))
def broadcast(w, shape, kind):
    name, size = w.pick(("each_row", shape.cols), ("each_col", shape.rows))
    a, v = w.pair(shape, column(size), kind)
    return f"({a} {w.pick('+', '+', '-', '%')} {name}({v}))"


@rule(2, lambda shape, kind: shape.is_square)
def shifted_diagonal(w, shape, kind):
    return f"({w.formula(shape, kind)} + $eye())"


@rule(1, ranked("column", "matrix"))
def generated(w, shape, kind):
    sizes = shape.rows if shape.rank == "column" else f"{shape.rows}, {shape.cols}"
    forms = [f"$zeros<{kind}>({sizes})", f"$ones<{kind}>({sizes})"]
    if shape.is_square:
        forms += [f"$eye<{kind}>({shape.rows})"] * 2
    if shape.rank == "column" and not kind.is_complex:
        forms += [f"$linspace<{kind}>(-1, 2, {shape.rows})"] * 2
    return w.pick(*forms)


@rule(3, ranked("matrix", "batch"))
def block(w, shape, kind):
    more = w.pick(1, 2, 5)
    whole = w.formula(shape.resized(plus(shape.rows, more), plus(shape.cols, more)), kind)
    return f"{whole}.block({w.pick(0, 1, more)}, {w.pick(0, 1, more)}, {shape.rows}, {shape.cols})"


@rule(3, ranked("column", "row"))
def line(w, shape, kind):
    across = w.size()
    w.needs_elements(across)
    if shape.rank == "row":
        return f"{w.formula(matrix(across, shape.cols), kind)}.row({across} / 2)"
    return f"{w.formula(matrix(shape.rows, across), kind)}.col({across} / 2)"


@rule(4, ranked("column"))
def part_of_line(w, shape, kind):
    n = shape.rows
    whole, part = w.pick(
        (column(plus(n, 3)), f".segment({w.pick(0, 1, 3)}, {n})"),
        (shape, ".reversed()"),
        (matrix(n, w.pick(n, n, plus(n, 2))), ".diag()"),
    )
    return w.formula(whole, kind) + part


@rule(3, ranked("matrix", "batch"))
def mirrored(w, shape, kind):
    return f"{w.pick('flipud', 'fliplr')}({w.formula(shape, kind)})"


@rule(1, ranked("matrix"))
def reshaped(w, shape, kind):
    source = w.pick(shape.transposed, column(Size(f"({shape.rows} * {shape.cols})")))
    return f"reshape({w.formula(source, kind)}, {shape.rows}, {shape.cols})"


@rule(25, lambda shape, kind: shape.rank in ("column", "matrix") and shape.rows.source == "stack")
def stacked_down(w, shape, kind):
    top, bottom = (shape.resized(rows, shape.cols) for rows in shape.rows.parts)
    return "vstack({}, {})".format(*w.pair(top, bottom, kind))


@rule(25, lambda shape, kind: shape.rank in ("row", "matrix") and shape.cols.source == "stack")
def stacked_across(w, shape, kind):
    left, right = (shape.resized(shape.rows, cols) for cols in shape.cols.parts)
    return "hstack({}, {})".format(*w.pair(left, right, kind))


@rule(1, ranked("column", "matrix"))
def rotated(w, shape, kind):
    return f"{w.pick('fftshift', 'ifftshift')}({w.formula(shape, kind)})"


def reduction(w, source, kind, axis, along):
    """Reduces a formula of the shape `source` along those sizes."""
    names = ["sum", "sum", "mean"]
    if not kind.is_complex:
        names += ["norm", "min", "max", "argmax", "count"]
    name = w.pick(*names)
    if name in ("mean", "min", "max", "argmax"):
        w.needs_elements(*along)
    if name == "count":
        name = w.pick("count", "any_of") if axis else name
        return f"cast<{kind}>({name}({mask(w, source, kind)}{axis}))"
    if name == "norm" and not kind.is_half and w.chance(0.3):
        kind = Type(kind.precision, True)
    text = f"{name}({w.formula(source, kind)}{axis})"
    return f"cast<{kind}>({text})" if name == "argmax" else text


@rule(30, ranked("scalar"))
def whole_reduction(w, shape, kind):
    source = w.pick(column(w.size()), matrix(w.size(), w.size()))
    return reduction(w, source, kind, "", [source.rows, source.cols])


@rule(8, ranked("column"))
def axis_reduction(w, shape, kind):
    along = w.size()
    if w.chance(0.5):
        return reduction(w, matrix(shape.rows, along), kind, ", per_row", [along])
    return reduction(w, matrix(along, shape.rows), kind, ", per_col", [along])


@rule(2, ranked("column"))
def member_reduction(w, shape, kind):
    rows, cols = w.size(), w.size()
    if w.chance(0.3):
        return f"trace({w.formula(batch(shape.rows, rows, rows), kind)})"
    return reduction(w, batch(shape.rows, rows, cols), kind, "", [rows, cols])


@rule(15, ranked("scalar"))
def inner_product(w, shape, kind):
    n = w.size()
    if w.chance(0.4):
        return f"trace({w.formula(matrix(n, n), kind)})"
    source = w.pick(column(n), column(n), matrix(n, w.size()))
    return "dot({}, {})".format(*w.pair(source, source, kind))


@rule(3, ranked("batch"))
def with_shared_matrix(w, shape, kind):
    a, b = w.pair(shape, matrix(shape.rows, shape.cols), kind)
    return w.pick(f"({a} + {b})", f"({b} - {a})", f"({a} % {b})")
