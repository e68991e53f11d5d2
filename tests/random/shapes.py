"""Element types and symbolic shapes. A trial gives the sizes m, n, k and p their values."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Type:
    precision: str
    is_complex: bool = False

    def __str__(self):
        return f"c{self.precision}" if self.is_complex else self.precision

    @property
    def is_half(self):
        return self.precision in ("float16", "bfloat16")

    @property
    def real(self):
        return Type(self.precision)

    @property
    def complex(self):
        return Type(self.precision, True)


TYPES = [Type("float"), Type("double"), Type("float", True), Type("double", True)] * 3
TYPES += [Type("float16"), Type("bfloat16")]


@dataclass(frozen=True)
class Size:
    """A C++ expression, and the operation whose result has that size, if there is one."""

    text: str
    source: str = ""
    parts: tuple = ()

    def __str__(self):
        return self.text


ONE = Size("1")
FREE_SIZES = [Size(name) for name in "mnkp"]


def stacked(a, b):
    return Size(f"({a} + {b})", "stack", (a, b))


def bins(n):
    return Size(f"({n} / 2 + 1)", "rdft", (n,))


def packed(n):
    return Size(f"({n} * ({n} + 1) / 2)", "pack", (n,))


def convolved(a, b):
    return Size(f"({a} + {b} + 1)", "conv", (plus(a, 1), plus(b, 1)))


def plus(a, more):
    return Size(f"({a} + {more})")


@dataclass(frozen=True)
class Shape:
    rank: str
    rows: Size = ONE
    cols: Size = ONE
    count: Size = ONE

    @property
    def is_square(self):
        return self.rank in ("matrix", "batch") and self.rows == self.cols

    @property
    def elements(self):
        return f"1.0 * {self.rows} * {self.cols} * {self.count}"

    @property
    def transposed(self):
        rank = {"column": "row", "row": "column"}.get(self.rank, self.rank)
        return Shape(rank, self.cols, self.rows, self.count)

    def resized(self, rows, cols):
        return replace(self, rows=rows, cols=cols)


SCALAR = Shape("scalar")


def column(size):
    return Shape("column", size)


def row(size):
    return Shape("row", ONE, size)


def matrix(rows, cols):
    return Shape("matrix", rows, cols)


def batch(count, rows, cols):
    return Shape("batch", rows, cols, count)
