"""Lends a CUDA tensor to lazuli, and takes a result back, through DLPack.

usage: pytorch_round_trip.py build/examples/libpytorch_round_trip.so
"""

import ctypes
import sys

try:
    import torch
except ImportError:
    print("skipped: there is no PyTorch")
    sys.exit(77)

# A capsule keeps a pointer to its name.
FRESH, USED = b"dltensor", b"used_dltensor"


def typed(function, result, *arguments):
    function.restype, function.argtypes = result, arguments
    return function


api, capsule, pointer, name = ctypes.pythonapi, ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p
pointer_in = typed(api.PyCapsule_GetPointer, pointer, capsule, name)
rename = typed(api.PyCapsule_SetName, ctypes.c_int, capsule, name)
capsule_of = typed(api.PyCapsule_New, capsule, pointer, name, pointer)
centre_and_covary = typed(ctypes.PyDLL(sys.argv[1]).centre_and_covary, pointer, pointer)


def given_away(tensor):
    holder = torch.utils.dlpack.to_dlpack(tensor)
    managed = pointer_in(holder, FRESH)
    rename(holder, USED)  # so that lazuli alone calls the deleter
    return managed


x = torch.rand(100_000, 8, device="cuda")
centred = x - x.mean(0)
covariance = torch.from_dlpack(capsule_of(centre_and_covary(given_away(x)), FRESH, None))

torch.testing.assert_close(x, centred)
torch.testing.assert_close(covariance, torch.cov(centred.T))
assert covariance.is_cuda

held = torch.cuda.memory_allocated()
del x
assert torch.cuda.memory_allocated() < held, "lazuli has not given the tensor back"
print("lazuli centred the tensor in place, and its covariance agrees with PyTorch's.")
