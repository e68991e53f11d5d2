"""Prints PyTorch's microseconds for the last three rows of gradient_rows.cpp, one on each line."""

from collections.abc import Callable

import torch


def micros_of(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(4):
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        for _ in range(repeats):
            work()
        stop.record()
        stop.synchronize()
        times.append(1e3 * start.elapsed_time(stop) / repeats)
    return min(times)


def gaussian_process(n: int) -> float:
    points = torch.rand(n, 8).cuda()
    y = points.sum(1, keepdim=True).sin()
    parameters = [torch.tensor(value).cuda().requires_grad_() for value in (1.0, 2.0, 0.5)]

    def work() -> object:
        height, sharpness, noise = parameters
        kernel = height * torch.exp(-sharpness * torch.cdist(points, points) ** 2)
        factor = torch.linalg.cholesky(kernel + torch.diag(noise.expand(n)))
        fit = (y * torch.cholesky_solve(y, factor)).sum()
        return torch.autograd.grad(-0.5 * fit - factor.diagonal().log().sum(), parameters)

    return micros_of(work, 1)


def training_step(n: int, repeats: int) -> float:
    """All of the step is compiled, Adam too, and then replayed as a CUDA graph."""
    inputs, wanted = torch.randn(n, n).cuda(), torch.randn(n, n).cuda()
    weights = [torch.randn(n, columns).cuda() / n**0.5 for columns in (n, 1, n, 1)]
    means = [torch.zeros_like(weight) for weight in weights]
    squares = [torch.zeros_like(weight) for weight in weights]
    steps = torch.zeros(()).cuda()

    def loss(given: list[torch.Tensor]) -> torch.Tensor:
        w1, b1, w2, b2 = given
        return ((w2 @ torch.tanh(w1 @ inputs + b1) + b2 - wanted) ** 2).mean()

    @torch.compile(fullgraph=True, dynamic=False)
    def step() -> None:
        steps.add_(1)
        rate = 1e-4 * torch.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
        for weight, mean, square, g in zip(weights, means, squares, torch.func.grad(loss)(weights)):
            mean.copy_(0.9 * mean + 0.1 * g)
            square.copy_(0.999 * square + 0.001 * g * g)
            weight.sub_(rate * mean / (square.sqrt() + 1e-8))

    for _ in range(3):
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return micros_of(graph.replay, repeats)


if __name__ == "__main__":
    print(gaussian_process(8192), flush=True)
    print(training_step(4096, 3), flush=True)
    print(training_step(256, 200), flush=True)
