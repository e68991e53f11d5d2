"""generate.py <first> <count> <file.cpp>: writes those random statements. Each number is a seed."""

import itertools
import random
import re
import sys
from contextlib import nullcontext
from pathlib import Path

import algebra_rules
import elementwise_rules  # noqa: F401 (it registers its rules)
import indexing_rules
import range_rules  # noqa: F401 (it registers its rules)
import reduced_product_rules  # noqa: F401 (it registers its rules)
import sparse_rules  # noqa: F401 (it registers its rules)
from shapes import ONE, SCALAR, TYPES, Type, batch, column, matrix, packed, plus, stacked
from writer import Writer, for_lazuli, for_oracle


class Statement(Writer):
    """Each kind of statement returns its text, and what the oracle does instead."""

    def __init__(self, number):
        dice = random.Random(number)
        super().__init__(dice, depth=dice.choice([1, 2, 2, 3, 3, 4]))
        self.kind = dice.choice(TYPES)
        self.destinations = []

    def array_shape(self):
        m, n = self.size(), self.size()
        return self.pick(*[matrix(m, n)] * 4, *[column(m)] * 3, batch(self.size(), m, n))

    def destination(self, shape):
        name = f"@D{len(self.destinations)}"
        self.destinations.append((name, shape))
        self.costs(30, shape.elements)
        return name

    def right_side(self, shape):
        return self.formula(shape, self.pick(*[self.kind] * 7, self.kind.real))

    def stores(self, destination, value):
        return f"{destination} = cast<{self.kind}>({value});"

    def assignment(self):
        shape = self.array_shape()
        d = self.destination(shape)
        if self.chance(0.4):
            self.written.append((shape, self.kind, d))
        sign = self.pick("", "", "", "", "+", "+", "-", "%")
        e = self.right_side(shape)
        text = f"{d}.copy_from({e});" if not sign and e == d else f"{d} {sign}= {e};"
        return text, self.stores(d, f"{d} {sign} {e}" if sign else e)

    def update(self):
        """BLAS's D = alpha*e + beta*D, with either sign. Most such e are products."""
        shape = self.array_shape()
        d, alpha, beta = self.destination(shape), self.number(self.kind), self.number(self.kind)
        write = self.pick(algebra_rules.product, algebra_rules.product, Writer.formula)
        self.depth -= 1
        with self.under([alpha]):
            new, old = f"{alpha} * {write(self, shape, self.kind)}", f"{beta} * {d}"
        e = self.pick(f"{new} + {old}", f"{old} - {new}", f"{new} - {old}", f"-({new}) + {old}")
        self.old_values = f"unless_zero({for_oracle(beta)}, general)"
        return f"{d} = {e};", self.stores(d, e)

    def scattered(self):
        shape, sign, count = self.array_shape(), self.pick("", "+", "-"), self.size()
        d = self.destination(shape)
        self.written += [(shape, self.kind, d)] * 2
        by_cols = shape.rank != "column" and self.chance(0.5)
        flip = ".t()" if by_cols else ""
        idx = indexing_rules.indices(self, count, shape.cols if by_cols else shape.rows)
        sizes = (shape.rows, count) if by_cols else (count, shape.cols)
        e = self.right_side(shape.resized(*sizes))
        how = f"$Scattered::{'added' if sign else 'written'}"
        terms = f"cast<{self.kind}>({sign.strip('+')}({e})){flip}"
        oracle = f"{d} = with_rows({d}{flip}, {idx}, {terms}, {how}){flip};"
        return f"{d}.{'cols' if by_cols else 'rows'}({idx}) {sign}= {e};", oracle

    def captured(self):
        text, oracle = self.assignment()
        return f"lazuli::capture([&] {{ {text} }})();", oracle

    def own_array(self):
        """An array that its right side reads, and that may change its shape."""
        shape = self.array_shape()
        d = self.destination(shape)
        old = shape.resized(*self.pick((shape.rows, shape.cols), (self.size(), shape.cols)))
        start = f"auto @R = eval({self.operand(old, self.kind)});"
        self.written += [(old, self.kind, "@R")] * 3
        e = self.right_side(shape)
        return f"{start} @R = {e}; {d} = @R;", f"{start} {self.stores(d, e)}"

    def reassigned(self, shape):
        """Makes an array R, and gives it new elements later. Returns both, and the oracle's R."""
        start = f"auto R = eval({self.operand(shape, self.kind)});"
        e = self.formula(shape, self.kind)
        change = self.pick(
            "R = {};",
            "R = eval({});",
            "R = eval({}).to(lazuli::Device::cpu()).to(lazuli::default_device());",
            "auto other = eval({}); using std::swap; swap(R, other);",
            "auto other = eval({}); std::swap(R, other);",
        )
        self.written += [(shape, self.kind, "@R")] * 3
        return start, change.format(e), f"const Exact @R = cast<{self.kind}>({e});"

    def kept_view(self):
        shape = self.array_shape()
        d = self.destination(shape)
        start, change, new = self.reassigned(shape)
        whole = "segment(0, {0})" if shape.rank == "column" else "block(0, 0, {0}, {1})"
        view = self.pick("@R." + whole.format(shape.rows, shape.cols), "(2 * @R)")
        use = f"{d}.copy_from(view);"
        if "std::swap(" in change:
            use = f"unless_stale([&] {{ {use} }}, [&] {{ {d}.copy_from({view}); }});"
        return f"{start} const auto view = {view}; {change} {use}", f"{new} {self.stores(d, view)}"

    def replayed(self):
        shape = self.array_shape()
        d = self.destination(shape)
        start, change, new = self.reassigned(shape)
        e = f"@R - {self.right_side(shape)}"
        steps = f"const auto step = [&] {{ {d} = {e}; }}; const auto graph = lazuli::capture(step);"
        replay = "unless_stale(graph, step);" if "std::swap(" in change else "graph();"
        return f"{start} {steps} {change} {replay}", f"{new} {self.stores(d, e)}"

    def singular(self):
        """A solve that has to be refused. Its matrix has exactly lost one rank."""
        self.kind = Type("float") if self.kind.is_half else self.kind
        n, count = plus(self.size(), 3), plus(self.size(), 1)
        shape = self.pick(column(n), matrix(n, count), batch(count, n, n))
        d, rows = self.destination(shape), n
        forms = ["solve({a}, {b})", "inv({a}.t()) * {b}", "solve(spd({a}.h() * {a}), {b})"]
        if shape.rank != "batch":
            forms += ["$lu({a}).solve({b})", "$qr({a}).solve({b})"]
            if self.chance(0.3):
                forms, rows = ["solve({a}, {b})"], stacked(n, self.size())
        square = shape.resized(n, n) if shape.rank == "batch" else matrix(rows, n)
        self.costs(square.elements, n)
        a = self.operand(square, self.kind, "trial.rank_deficient()")
        b = self.operand(shape.resized(rows, shape.cols), self.kind)
        self.verdict = "check_refused"
        return f"{d} = {self.pick(*forms).format(a=a, b=b)};", ""

    def scalar(self):
        d, e = self.destination(column(ONE)), self.right_side(SCALAR)
        text = f"const lazuli::Scalar<{self.kind}> R = {e}; {d} = $zeros<{self.kind}>(1) + R;"
        return text, self.stores(d, e)

    def triangle(self):
        n = self.size()
        name = self.pick("symmat", "hermat", "trimat", "spmat", "hpmat", "tpmat")
        is_packed, is_triangular = name[1] == "p", name[0] == "t"
        d = self.destination(column(packed(n)) if is_packed else matrix(n, n))
        half = self.choice("triangle")
        diag = self.choice("diag") if is_triangular else "lazuli::Diag::stored"
        wrapper = f"{name}({d}, {half}, {diag})" if is_triangular else f"{name}({d}, {half})"
        if self.chance(0.3):
            self.written.append((matrix(n, n), self.kind, wrapper))
        sign, e = self.pick("", "+"), self.right_side(matrix(n, n))
        value = f"cast<{self.kind}>({wrapper} + {e})" if sign else f"cast<{self.kind}>({e})"
        value = f"hermat({value}, {half})" if name[0] == "h" else value
        old = f"spmat({d}, {half})" if is_packed else d
        value = f"with_triangle({old}, {value}, {half}, {diag})"
        oracle = f"{d} = pack({value}, {half});" if is_packed else f"{d} = {value};"
        return f"{wrapper} {sign}= {e};", oracle

    def fused(self):
        shape = self.array_shape()
        shapes = [shape, self.pick(shape, shape, self.array_shape())]
        targets = [(s, self.destination(s)) for s in shapes]
        self.written += [(s, self.kind, d) for s, d in targets]
        self.depth = min(self.depth, 2)
        steps = [(d, self.right_side(s)) for s, d in targets + targets[: self.pick(0, 1)]]
        assigned = ", ".join(f"lazuli::assign({d}, {e})" for d, e in steps)
        return f"lazuli::fuse({assigned});", " ".join(self.stores(d, e) for d, e in steps)

    def texts(self):
        kinds = [self.assignment] * 8 + [self.update, self.triangle, self.fused, self.scattered] * 2
        kinds += [self.kept_view, self.replayed, self.singular]
        return self.pick(*kinds, self.captured, self.own_array, self.scalar)()

    def source(self):
        self.old_values, self.verdict, self.arguments = None, "check", ""
        text, oracle = self.texts()

        destinations = []
        for name, shape in self.destinations:
            contents = self.old_values or ("general" if oracle.count(name) > 1 else "unread")
            destinations.append(
                f"const auto [{for_lazuli(name)}, {for_oracle(name)}] = "
                f"trial.destination<{self.kind}, Rank::{shape.rank}>("
                f"{{{shape.rows}, {shape.cols}, {shape.count}}}, {contents});"
            )
        # A destination's contents may depend on a number, and an operand may overlap it.
        numbers = [line for line in self.operands if "trial.number" in line]
        others = [line for line in self.operands if line not in numbers]
        fits = " && ".join(f"{size} > 0" for size in sorted(self.nonempty)) or "true"
        lines = [
            *self.choices,
            "const auto [m, n, k, p] = trial.sizes([&](Index m, Index n, Index k, Index p) {",
            f"  return {fits} ? {' + '.join(sorted(self.work))} : -1;",
            "});",
            *numbers,
            *destinations,
            *others,
            for_oracle(oracle),
            f"trial.{self.verdict}({self.arguments}[&] {{ {for_lazuli(text)} }});",
        ]
        return "".join(f"\n  {line}" for line in lines) + "\n"


class Gradient(Statement):
    """The gradient of a weighted sum of a formula, by one of its operands."""

    # A stored step hides the operand, and differences need double and ordinary sizes.
    UNFIT = re.compile(r"float|far|top|eval|assembled|\b(lu|qr|chol|eigh|svd|topk|lstsq|pinv)\(")

    def __init__(self, seed):
        super().__init__(seed)
        self.kind = Type("double", self.chance(0.3))
        self.arrays = []

    def under(self, coefficients):
        """A Scalar of 0 drops its term, but the gradient by that Scalar still needs it."""
        return nullcontext()

    def operand(self, shape, kind, contents="general"):
        name = super().operand(shape, kind, contents)
        if shape.rank in ("column", "matrix", "batch"):
            self.arrays.append((name, shape, kind))
        return name

    def texts(self):
        shape = self.array_shape()
        e = self.formula(shape, self.kind)
        read = [array for array in self.arrays if re.search(rf"{array[0]}\b", e)]
        x, of_x, self.kind = self.pick(*read) if read else ("eval", shape, self.kind)
        f = f"sum(real({e} % {self.operand(shape, Type('double', True))}))"
        f = f"sum({f})" if shape.rank == "batch" else f
        self.needs_elements(of_x.elements)
        self.verdict = "check_gradient"
        self.arguments = for_oracle(f"{x}, [&] {{ return {f}; }}, ")
        return f"{self.destination(of_x)} = grad({f}, {x});", ""


def source_of(number):
    if number % 5 < 4:
        return Statement(number).source()
    sources = (Gradient(f"{number}.{attempt}").source() for attempt in itertools.count())
    return next(source for source in sources if not Gradient.UNFIT.search(source))


def program(numbers):
    parts = ['#include "trial.hpp"\n\nnamespace trials {\nnamespace {\n']
    for number in numbers:
        body = source_of(number)
        parts.append(
            f"void run_{number}(Trial& trial) {{{body}}}\n"
            f"const Statement& statement_{number} = statements().emplace_back(\n"
            f'    Statement{{{number}, R"--({body})--", run_{number}}});\n'
        )
    return "\n".join([*parts, "}  // namespace\n}  // namespace trials\n"])


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    first, count = int(sys.argv[1]), int(sys.argv[2])
    Path(sys.argv[3]).write_text(program(range(first, first + count)), encoding="utf-8")
