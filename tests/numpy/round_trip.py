"""NumPy and SciPy write each format, lazuli converts it to each other, and they read that back."""

import gzip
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

DELIMITERS = {"csv": ",", "txt.gz": " "}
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
    elif extension == "npz":
        np.savez_compressed(path, only=array)
    elif extension in DELIMITERS:
        np.savetxt(path, array, delimiter=DELIMITERS[extension], header="a,b,c")
    else:
        scipy.io.mmwrite(path, array * np.ones(array.shape, np.int64), precision=17)
    return path


def read(path, dtype):
    if path.endswith("npy"):
        return np.load(path)
    if path.endswith("npz"):
        return np.load(path)["arr_0"]
    if path.endswith(tuple(DELIMITERS)):
        delimiter = "," if path.endswith("csv") else None
        return np.loadtxt(path, np.int64 if dtype == bool else dtype, "#", delimiter).astype(dtype)
    return scipy.io.mmread(path).astype(dtype)


numbers = 1000 * random.standard_normal((5, 3))
arrays = [numbers > 0] + [
    numbers.astype(real) for real in ("int64", "float16", "float32", "float64")
]
arrays += [(numbers + 1j / numbers).astype(both) for both in ("complex64", "complex128")]
pairs = [*itertools.product(*2 * [("npy", "csv", "mtx")]), ("npz", "txt.gz"), ("txt.gz", "npz")]
for array, (source, target) in itertools.product(arrays, pairs):
    back = read(converted(array.dtype.name, written(array, source), target), array.dtype)
    assert back.dtype == array.dtype and np.array_equal(back, array), (array.dtype, source, target)

for order in "CF":
    batch = np.asarray(random.standard_normal((4, 2, 3)), dtype=">f8", order=order)
    assert np.array_equal(np.load(converted("batch", written(batch, "npy"), "npy")), batch), order

half = scipy.sparse.random(40, 40, 0.1, random_state=1)
symmetric = f"{scratch.name}/symmetric.mtx"
scipy.io.mmwrite(symmetric, half + half.T, precision=17, symmetry="symmetric")
assert (scipy.io.mmread(converted("sparse", symmetric, "mtx")) != half + half.T).nnz == 0
assert (scipy.io.mmread(converted("sparse", symmetric, "mtx.gz")) != half + half.T).nnz == 0

wide = scipy.sparse.random(12, 18, 0.2, random_state=2)
archive = f"{scratch.name}/sparse.npz"
for layout in (wide.tocsr(), wide.tocsc(), wide.tocoo(), wide.todia(), wide.tobsr((2, 3))):
    scipy.sparse.save_npz(archive, layout)
    assert (scipy.sparse.load_npz(converted("sparse", archive, "npz")) != wide).nnz == 0, layout

# A gzip file may be several in a row, so a few of its bytes can stand for very many.
bomb = f"{scratch.name}/bomb.csv.gz"
with open(bomb, "wb") as file:
    file.write(4000 * gzip.compress(b"0" * 2**22))
refusal = subprocess.run([sys.argv[1], "float64", bomb, archive], capture_output=True, check=False)
assert b"past the limit" in refusal.stderr, refusal
