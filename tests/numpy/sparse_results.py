"""Sparse results and iterative solvers agree with SciPy's on public matrices."""

import subprocess
import sys
import tempfile
from pathlib import Path

try:
    import numpy as np
    from scipy import io, sparse
    from scipy.sparse import linalg
except ImportError:
    print("skipped: there is no SciPy")
    sys.exit(77)

program, samples = sys.argv[1], Path(sys.argv[2])
if not samples.is_dir():
    print("skipped: there are no sample files")
    sys.exit(77)


def check_sparse(folder, name, wanted):
    found, wanted = io.mmread(f"{folder}/{name}.mtx").tocsr(), sparse.csr_matrix(wanted)
    assert found.nnz == wanted.count_nonzero(), name
    np.testing.assert_allclose(found.toarray(), wanted.toarray(), 1e-11, err_msg=name)


for file in ("494_bus.mtx", "LFAT5.mtx"):
    S = io.mmread(samples / file).tocsr()
    L = sparse.tril(S, format="csr")
    X = np.random.default_rng(1).standard_normal((S.shape[0], 9))
    b = X[:, :1]
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/X.npy", X)
        subprocess.run([program, samples / file, folder], check=True)
        check_sparse(folder, "sum", L.T - S + 2 * sparse.identity(len(X)))
        check_sparse(folder, "product", L @ S)
        check_sparse(folder, "kron", sparse.kron(S, X[:2, :3]))
        check_sparse(folder, "sampled", S.multiply(X @ X.T))
        check_sparse(folder, "scaled", abs(S).multiply(b))

        found = {path.stem: np.load(path) for path in Path(folder).glob("*.npy")}
        for name, wanted in {
            "columns": L @ X,
            "max": L.max(axis=1).toarray(),
            "norm": linalg.norm(L, axis=0)[:, None],
            "substitution": linalg.spsolve_triangular(L, X),
        }.items():
            np.testing.assert_allclose(found[name], wanted, 1e-10, err_msg=f"{name} {file}")
        for name, A in (("cg", S), ("gmres", S + L)):
            assert np.linalg.norm(A @ (found[name] - b)) <= 1.01e-10 * np.linalg.norm(A @ b), name
        largest = np.sort(linalg.eigsh(S, 4)[0])[::-1]
        smallest = np.sort(linalg.eigsh(S, 3, sigma=0)[0])
        for name, wanted in (("largest", largest), ("smallest", smallest)):
            np.testing.assert_allclose(found[name][:, 0], wanted, 1e-6, err_msg=f"{name} {file}")
