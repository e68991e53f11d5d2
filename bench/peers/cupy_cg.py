"""Prints the microseconds of a step of CuPy's cg with Jacobi's preconditioner: side steps."""

import sys
import time

import cupy
from cupyx.scipy import sparse
from cupyx.scipy.sparse import linalg


def micros_of_a_step(side: int, steps: int) -> float:
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    grid = sparse.kronsum(line, line, format="csr")
    b = grid @ (2 * cupy.random.rand(side * side) - 1)
    scales = 1 / grid.diagonal()
    jacobi = linalg.LinearOperator(grid.shape, matvec=lambda r: scales * r, dtype=b.dtype)
    times = []
    for _ in range(3):
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        linalg.cg(grid, b, rtol=1e-100, maxiter=steps, M=jacobi)
        cupy.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
    return 1e6 * min(times) / steps


if __name__ == "__main__":
    print(micros_of_a_step(int(sys.argv[1]), int(sys.argv[2])))
