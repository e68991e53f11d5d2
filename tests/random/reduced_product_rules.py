"""Formulas on a product that are only reduced, or multiplied again."""

from algebra_rules import factors, product
from indexing_rules import distances
from shapes import matrix
from writer import rule


def on_a_product(w, shape, kind):
    is_distance = shape.rank == "matrix" and w.chance(0.3)
    p = (distances if is_distance else product)(w, shape, kind)
    forms = [
        lambda: f"abs({p})",
        lambda: f"({p} % {w.formula(shape, kind)})",
        lambda: f"max({p}, {w.formula(shape, kind)})",
        lambda: f"trimat({p}, {w.choice('triangle')}, {w.choice('diag')})",
    ]
    return w.pick(*forms)()


@rule(8, lambda shape, kind: shape.rank == "column" and not kind.is_complex)
def reduced_product(w, shape, kind):
    along = w.size()
    w.needs_elements(along)
    source, axis = w.pick((matrix(shape.rows, along), "row"), (matrix(along, shape.rows), "col"))
    name = w.pick("sum", "mean", "norm", "min", "max")
    return f"{name}({on_a_product(w, source, kind)}, per_{axis})"


@rule(5, lambda shape, kind: shape.rank in ("matrix", "batch") and not kind.is_complex)
def second_product(w, shape, kind):
    inner = w.size()
    left, right = factors(w, shape, inner)
    weights = on_a_product(w, left, kind)
    if left.rank == "matrix" and w.chance(0.4):
        w.needs_elements(inner)
        weights = f"softmax({weights}, per_row)"
    return f"({weights} * {w.formula(right, kind)})"
