"""Ties, NaN, empty input, edges, modes and interpolation are as NumPy and SciPy have them."""

import subprocess
import sys
import tempfile
import warnings

try:
    import numpy as np
    from scipy import signal, spatial, special
except ImportError:
    print("skipped: there is no SciPy")
    sys.exit(77)


def expected(A, H):
    x, h = A[:, 0], H[:, 0]
    results = {
        "sort": np.sort(A, axis=0),
        "argsort": np.argsort(A, axis=1, kind="stable"),
        "unique": np.unique(A),
        "find": np.flatnonzero(A.T > 0),
        "searchsorted": np.searchsorted(np.sort(x), A),
        "median": np.median(A, axis=0),
        "quantile": np.quantile(A, 0.37, axis=1),
        "cumsum": np.cumsum(A, axis=1),
        "cumprod": np.cumprod(A, axis=0),
        "diff": np.diff(A, axis=0),
        "var": np.var(A, axis=1, ddof=1),
        "sqdist": spatial.distance.cdist(A, A, "sqeuclidean"),
        "histogram": np.histogram(A, 18, (-0.7, 1.1))[0],
        "roll": np.roll(A, (-2, 9), (0, 1)),
        "kron": np.kron(H, A),
        "repmat": np.tile(A, (2, 3)),
        "rdft2": abs(np.fft.rfftn(H, axes=(1, 0))),
        "arange": np.arange(-1, len(A) / 10, 0.1),
    }
    for edge in ("constant", "edge", "reflect", "wrap"):
        results["pad_" + edge] = np.pad(H, ((1, 2), (2, 0)), edge)
    # These refuse an empty array.
    if A.size > 0:
        results["cov"] = np.cov(A, rowvar=False)
        results["softmax"] = special.softmax(A, axis=1)
        results["logsumexp"] = special.logsumexp(A, axis=1)
        results["fftfreq"] = np.fft.fftfreq(len(A), 0.3)
        for mode in ("full", "same", "valid"):
            results["conv_" + mode] = signal.convolve(x, h, mode, "direct")
            results["conv2_" + mode] = signal.convolve2d(A, H, mode)
    return results


random = np.random.default_rng(1)
tenths = random.integers(-10, 12, (15, 14)) / 10
spoilt = tenths.copy()
spoilt[[0, 3, 3, 9], [0, 0, 5, 2]] = np.nan
warnings.simplefilter("ignore")

cases = [(tenths, (4, 3)), (spoilt, (3, 2)), (tenths, (12, 13))]
cases += [(tenths[:2, :3], (5, 6)), (tenths[:0], (2, 2))]
for A, taps in cases:
    H = random.standard_normal(taps)
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/A.npy", A)
        np.save(f"{folder}/H.npy", H)
        subprocess.run([sys.argv[1], folder], check=True)
        for name, wanted in expected(A, H).items():
            found = np.load(f"{folder}/{name}.npy")
            wanted = wanted[:, None] if wanted.ndim == 1 else wanted
            np.testing.assert_allclose(found, wanted, 1e-12, 1e-13, err_msg=f"{name} {A.shape}")
