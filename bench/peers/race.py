"""race.py <program>: runs the peer of a program in race_programs.cpp, eagerly and then compiled.

For each of the two it prints three lines: the milliseconds of a warm run, the seconds of the first,
and the megabytes that the allocator came to hold. The result goes to $LAZULI_RACE_FOLDER.
"""

import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

FOLDER = Path(os.environ["LAZULI_RACE_FOLDER"])
# A first run finds nothing compiled, and JAX takes only the memory that it needs.
os.environ |= {
    "TORCHINDUCTOR_CACHE_DIR": str(FOLDER / "inductor"),
    "TRITON_CACHE_DIR": str(FOLDER / "triton"),
}
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import numpy  # noqa: E402
import torch  # noqa: E402
from torch import Tensor  # noqa: E402
from torch.nn import functional  # noqa: E402

# It compiles a function, or leaves it as it is.
Compiler = Callable[[Callable[..., Any]], Callable[..., Any]]
Program = Callable[[], Any]


def eagerly(function: Callable[..., Any]) -> Callable[..., Any]:
    return function


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return torch.compile(function, fullgraph=True, dynamic=False)


def split_mix(seed: int, position: Tensor) -> Tensor:
    """lazuli's generator, in signed integers."""
    z = seed + (position + 1) * (0x9E3779B97F4A7C15 - 2**64)
    for shift, factor in (
        (30, 0xBF58476D1CE4E5B9 - 2**64),
        (27, 0x94D049BB133111EB - 2**64),
        (31, 1),
    ):
        z = (z ^ ((z >> shift) & (2 ** (64 - shift) - 1))) * factor
    return z


def drawn(rows: int, cols: int, seed: int) -> Tensor:
    key = int(split_mix(seed, torch.zeros((), dtype=torch.int64)))
    numbers = torch.empty(rows * cols, device="cuda")
    for first in range(0, rows * cols, 2**20):
        positions = torch.arange(first, min(first + 2**20, rows * cols), device="cuda")
        numbers[first : first + 2**20] = (
            (split_mix(key, positions) >> 40) & (2**24 - 1)
        ) * 2**-23 - 1
    return numbers.view(cols, rows).T.contiguous()


def k_means(compiler: Compiler) -> Program:
    points = drawn(2**20, 32, 1)

    @compiler
    def step(centres: Tensor) -> Tensor:
        labels = torch.addmm((centres**2).sum(1), points, centres.T, alpha=-2).argmin(1)
        counts = points.new_zeros(len(centres)).index_add_(0, labels, points.new_ones(len(points)))
        return torch.zeros_like(centres).index_add_(0, labels, points) / counts[:, None]

    def run() -> Tensor:
        centres = points[:256].clone()
        for _ in range(20):
            centres = step(centres)
        return centres

    return run


def logistic_regression(compiler: Compiler) -> Program:
    inputs = drawn(2**20, 128, 1)
    labels = (inputs @ drawn(128, 1, 2)[:, 0] + 3 * drawn(2**20, 1, 3)[:, 0] > 0).float()

    def loss(w: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(inputs @ w, labels)

    @compiler
    def step(w: Tensor) -> Tensor:
        return w - 2 * torch.func.grad(loss)(w)

    def run() -> Tensor:
        w = inputs.new_zeros(128)
        for _ in range(100):
            w = step(w)
        return w

    return run


def kernel_ridge_regression(compiler: Compiler) -> Program:
    points = drawn(100_000, 8, 1)
    columns = points.T.contiguous()

    def in_blocks(p: Tensor) -> Tensor:
        return torch.cat(
            [torch.cdist(rows, points).square_().neg_().exp_() @ p for rows in points.split(8192)]
        )

    def fused(p: Tensor) -> Tensor:
        squares = sum((column[:, None] - column) ** 2 for column in columns)
        return (torch.exp(-squares) * p).sum(1)

    # Only the compiler can do without the whole matrix.
    kernel_times = in_blocks if compiler is eagerly else fused

    @compiler
    def step(x: Tensor, r: Tensor, p: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        q = kernel_times(p) + 100 * p
        before = r @ r
        length = before / (p @ q)
        r = r - length * q
        return x + length * p, r, r + (r @ r) / before * p

    def run() -> Tensor:
        r = points.sum(1).sin()
        x, p = torch.zeros_like(r), r.clone()
        for _ in range(10):
            x, r, p = step(x, r, p)
        return x

    return run


def sinkhorn(compiler: Compiler) -> Program:
    n = 16_000
    sources, targets = drawn(n, 3, 1), drawn(n, 3, 2)

    @compiler
    def gains_of(x: Tensor, y: Tensor) -> Tensor:
        return sum((x[:, k, None] - y[:, k]) ** 2 for k in range(3)) / -0.05

    @compiler
    def step(gains: Tensor, g: Tensor) -> tuple[Tensor, Tensor]:
        f = -math.log(n) - torch.logsumexp(gains + g, 1)
        return f, -math.log(n) - torch.logsumexp(gains + f[:, None], 0)

    def run() -> Tensor:
        gains, g = gains_of(sources, targets), sources.new_zeros(n)
        for _ in range(30):
            f, g = step(gains, g)
        return f

    return run


def nonnegative_factors(compiler: Compiler) -> Program:
    v = drawn(20_000, 10_000, 1).abs_()
    start = 1.5 + drawn(20_000, 32, 2), 1.5 + drawn(32, 10_000, 3)

    @compiler
    def step(w: Tensor, h: Tensor) -> tuple[Tensor, Tensor]:
        h = h * (w.T @ (v / (w @ h))) / w.sum(0)[:, None]
        return w * ((v / (w @ h)) @ h.T) / h.sum(1), h

    def run() -> Tensor:
        w, h = start
        for _ in range(10):
            w, h = step(w, h)
        return w

    return run


def transformer_block(compiler: Compiler) -> Program:
    sequences, tokens, width, heads = 8, 2048, 1024, 16

    def weights(rows: int, cols: int, seed: int) -> Tensor:
        return (drawn(rows, cols, seed) / rows**0.5).half()

    given = (
        drawn(tokens, sequences * width, 1)
        .view(tokens, sequences, width)
        .transpose(0, 1)
        .half()
        .contiguous()
    )
    all_three = torch.cat([weights(width, width, seed) for seed in (2, 3, 4)], 1)
    mixing, up, down = (
        weights(width, width, 5),
        weights(width, 4 * width, 6),
        weights(4 * width, width, 7),
    )

    @compiler
    def block(x: Tensor) -> Tensor:
        projected = functional.layer_norm(x, [width]) @ all_three
        q, k, v = projected.view(sequences, tokens, 3, heads, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + attended.transpose(1, 2).reshape(x.shape) @ mixing
        return (
            x + functional.gelu(functional.layer_norm(x, [width]) @ up, approximate="tanh") @ down
        )

    def run() -> Tensor:
        x = given
        for _ in range(12):
            x = block(x)
        return x[-1]

    return run


def heat_equation(compiler: Compiler) -> Program:
    start = drawn(4096, 4096, 1)

    @compiler
    def step(u: Tensor) -> Tensor:
        return u + 0.2 * (u.roll(1, 0) + u.roll(-1, 0) + u.roll(1, 1) + u.roll(-1, 1) - 4 * u)

    def run() -> Tensor:
        u = start
        for _ in range(200):
            u = step(u)
        return u[:, 0]

    return run


def crank_nicolson(compiler: Compiler) -> Program:
    """PyTorch has no tridiagonal solve, so this is JAX's."""
    import jax

    jax.config.update("jax_enable_x64", True)
    start = jax.numpy.asarray(drawn(2**20, 1, 1).double().cpu().numpy())
    beside = jax.numpy.full(2**20, -5.0)
    diagonals = beside.at[0].set(0), 1 - 2 * beside, beside.at[-1].set(0)

    def step(u: jax.Array, below: jax.Array, middle: jax.Array, above: jax.Array) -> jax.Array:
        padded = jax.numpy.pad(u, ((1, 1), (0, 0)))
        return jax.lax.linalg.tridiagonal_solve(
            below, middle, above, u + 5 * (padded[2:] - 2 * u + padded[:-2])
        )

    one_step = step if compiler is eagerly else jax.jit(step)

    def run() -> jax.Array:
        u = start
        for _ in range(50):
            u = one_step(u, *diagonals)
        return u.block_until_ready()

    return run


def randomised_svd(compiler: Compiler) -> Program:
    a = drawn(100_000, 2000, 1) / torch.arange(1, 2001, device="cuda")
    sketch = drawn(2000, 64, 2)

    @compiler
    def run() -> Tensor:
        q = torch.linalg.qr(a @ sketch).Q
        for _ in range(2):
            q = torch.linalg.qr(a @ torch.linalg.qr(a.T @ q).Q).Q
        u, s, _ = torch.linalg.svd(q.T @ a, full_matrices=False)
        return s * (q @ u).norm(dim=0)

    return run


def kalman_filter(compiler: Compiler) -> Program:
    targets = 1_000_000
    seen = drawn(2, targets, 1)[:, None]
    eye = torch.eye(4, device="cuda")[..., None]
    f, h, q, r = (
        eye + eye.roll(2, 1) * eye.new_tensor([1, 1, 0, 0])[:, None, None],
        eye[:2],
        0.01 * eye,
        4 * eye[:2, :2],
    )

    # With the targets along the last axis, this is far faster than bmm, and it fuses.
    def times(a: Tensor, b: Tensor) -> Tensor:
        return (a[:, :, None] * b).sum(1)

    @compiler
    def step(x: Tensor, p: Tensor) -> tuple[Tensor, Tensor]:
        x = times(f, x)
        p = times(times(f, p), f.transpose(0, 1)) + q
        across = times(p, h.transpose(0, 1))
        (a, b), (c, d) = times(h, across) + r
        gain = times(across, torch.stack([d, -b, -c, a]).view(2, 2, -1) / (a * d - b * c))
        return x + times(gain, seen - times(h, x)), p - times(gain, times(h, p))

    def run() -> Tensor:
        x, p = seen.new_zeros(4, 1, targets), (100 * eye).repeat(1, 1, targets)
        for _ in range(50):
            x, p = step(x, p)
        return x.norm(dim=(0, 1))

    return run


def seconds_of(program: Program) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    program()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def report(make: Callable[[Compiler], Program], compiler: Compiler) -> None:
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    program = make(compiler)
    first = seconds_of(program)
    warm = statistics.median(seconds_of(program) for _ in range(3))
    result = program()
    if isinstance(result, Tensor):
        held, result = torch.cuda.max_memory_reserved(), result.double().cpu()
    else:
        held = result.device.memory_stats()["peak_pool_bytes"]
    numpy.save(FOLDER / "result.npy", numpy.asarray(result))
    print(1e3 * warm, first, held / 1e6, sep="\n", flush=True)


if __name__ == "__main__":
    for each in (eagerly, compiled):
        report(globals()[sys.argv[1]], each)
