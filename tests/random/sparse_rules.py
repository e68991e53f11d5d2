"""Formulas that keep the zeros of sparse matrices, and the work that visits only their entries."""

from shapes import column, matrix
from writer import for_lazuli, for_oracle, rule


def takes(*ranks):
    return lambda shape, kind: shape.rank in ranks and not kind.is_half


def leaf(w, shape, kind):
    w.costs(40, shape.elements)
    return w.declare(f"sparse<{kind}>({{{shape.rows}, {shape.cols}}})")


def tame(w, shape, kind):
    """It has no NaN, which the oracle would spread over the zeros that are not stored."""
    with w.under([]):
        return w.operand(shape, kind)


def keeping_zeros(w, shape, kind, depth):
    if depth == 0:
        return leaf(w, shape, kind)
    rows, cols, inner = column(shape.rows), column(shape.cols), w.size()

    def other(of=shape):
        return keeping_zeros(w, of, w.pick(kind, kind.real), w.pick(0, depth - 1))

    def sampled():
        w.costs(shape.elements, inner)
        left, right = matrix(shape.rows, inner), matrix(shape.cols, inner)
        return f"({a} % ({tame(w, left, kind)} * {tame(w, right, kind)}.h()))"

    def assembled(text):
        return w.declare(f"assembled<{kind}>({for_lazuli(text)}, {for_oracle(text)})")

    def times_another():
        w.costs(shape.elements, shape.cols)
        return assembled(f"{a} * {other(matrix(shape.cols, shape.cols))}")

    if w.chance(0.15):
        return keeping_zeros(w, shape.transposed, kind, depth - 1) + w.pick(".t()", ".h()")
    a = keeping_zeros(w, shape, kind, depth - 1)
    functions = ["sin({})", "pow({}, 2)", "conj({})", "(2 * {})", "(-{})", "({} / 3)"]
    functions += [] if kind.is_complex else ["abs({})", "relu({})", "min({}, 0.5)"]
    return w.pick(
        lambda: w.pick(*functions).format(a),
        lambda: w.pick(*functions).format(a),
        lambda: f"({a} {w.pick('+', '-', '%')} {other()})",
        lambda: f"({a} + $eye())" if shape.is_square else f"({a} % {a})",
        lambda: f"({a} % each_col({tame(w, rows, kind)}))",
        lambda: f"({a} * diagmat({tame(w, cols, kind)}))",
        lambda: f"({tame(w, shape, kind)} % {a})",
        lambda: f"trimat({a}, {w.choice('triangle')}, {w.choice('diag')})",
        lambda: f"hermat({a}, {w.choice('triangle')})" if shape.is_square else a,
        lambda: assembled(a),
        sampled,
        times_another,
    )()


def sparse_formula(w, shape, kind):
    return keeping_zeros(w, shape, kind, w.pick(1, 1, 2, 3))


@rule(1.5, takes("matrix"))
def as_dense(w, shape, kind):
    return sparse_formula(w, shape, kind)


@rule(4, takes("column", "matrix"))
def sparse_product(w, shape, kind):
    inner = w.size()
    w.costs(shape.elements, inner)
    if shape.rank == "matrix" and w.chance(0.3):
        left = w.formula(matrix(shape.rows, inner), kind)
        return f"({left} * {sparse_formula(w, matrix(inner, shape.cols), kind)})"
    left = sparse_formula(w, matrix(shape.rows, inner), w.pick(kind, kind, kind.real))
    return f"({left} * {w.formula(shape.resized(inner, shape.cols), kind)})"


@rule(4, takes("scalar", "column"))
def sparse_reduction(w, shape, kind):
    kept, along = w.size() if shape.rank == "scalar" else shape.rows, w.size()
    names = ["sum", "mean"] + ([] if kind.is_complex else ["norm", "min", "max"])
    w.needs_elements(kept, along)
    source, axis = w.pick((matrix(kept, along), ", per_row"), (matrix(along, kept), ", per_col"))
    terms = w.pick("{}", "{}", "exp({})").format(sparse_formula(w, source, kind))
    return f"{w.pick(*names)}({terms}{'' if shape.rank == 'scalar' else axis})"


@rule(1.5, takes("column", "matrix"))
def sparse_substitution(w, shape, kind):
    n = shape.rows
    w.costs(6, n, n, n)
    w.costs(shape.elements, n)
    weak = f"{leaf(w, matrix(n, n), kind)} / 64"
    triangle = f"trimat({weak}, {w.choice('triangle')}, lazuli::unit_diag)"
    return f"solve({triangle}{w.pick('', '.t()', '.h()')}, {w.formula(shape, kind)})"
