"""NumPy and SciPy write each format, lazuli converts it to each other, and they read that back."""

import itertools
import subprocess
import sys
import tempfile

try:
    import numpy as np
    import scipy.io
    import scipy.sparse
except ImportError:
    print("skipped: there is no SciPy")
    sys.exit(77)

scratch = tempfile.TemporaryDirectory()
random = np.random.default_rng(1)


def converted(kind, source, extension):
    target = f"{scratch.name}/converted.{extension}"
    subprocess.run([sys.argv[1], kind, source, target], check=True)
    return target


def written(array, extension):
    path = f"{scratch.name}/written.{extension}"
    if extension == "npy":
        np.save(path, array)
    elif extension == "csv":
        np.savetxt(path, array, delimiter=",", header="a,b,c")
    else:
        scipy.io.mmwrite(path, array * np.ones(array.shape, np.int64), precision=17)
    return path


def read(path, dtype):
    if path.endswith("npy"):
        return np.load(path)
    if path.endswith("csv"):
        return np.loadtxt(path, delimiter=",", dtype=np.int64 if dtype == bool else dtype).astype(
            dtype
        )
    return scipy.io.mmread(path).astype(dtype)


numbers = 1000 * random.standard_normal((5, 3))
arrays = [numbers > 0] + [
    numbers.astype(real) for real in ("int64", "float16", "float32", "float64")
]
arrays += [(numbers + 1j / numbers).astype(both) for both in ("complex64", "complex128")]
for array, source, target in itertools.product(arrays, *2 * [("npy", "csv", "mtx")]):
    back = read(converted(array.dtype.name, written(array, source), target), array.dtype)
    assert back.dtype == array.dtype and np.array_equal(back, array), (array.dtype, source, target)

for order in "CF":
    batch = np.asarray(random.standard_normal((4, 2, 3)), dtype=">f8", order=order)
    assert np.array_equal(np.load(converted("batch", written(batch, "npy"), "npy")), batch), order

half = scipy.sparse.random(40, 40, 0.1, random_state=1)
symmetric = f"{scratch.name}/symmetric.mtx"
scipy.io.mmwrite(symmetric, half + half.T, precision=17, symmetry="symmetric")
assert (scipy.io.mmread(converted("sparse", symmetric, "mtx")) != half + half.T).nnz == 0
