"""Each framework's arrays, made from NumPy's and turned back into them."""

import numpy as np
import pytest


class NumPy:
    name = "numpy"
    index_dtype = "int64"

    def __init__(self, device):
        pass

    def put(self, array):
        return np.array(array)

    def get(self, array):
        assert type(array) is np.ndarray
        return array

    def permute(self, array, order):
        return array.transpose(order)

    def broadcast(self, array, shape):
        return np.broadcast_to(array, shape)

    def holds(self, dtype):
        return True


class Torch(NumPy):
    name = "torch"

    def __init__(self, device):
        self.torch = pytest.importorskip("torch")
        self.device = device

    def put(self, array):
        return self.torch.from_numpy(np.array(array)).to(self.device)

    def get(self, array):
        assert type(array) is self.torch.Tensor and array.device.type == self.device
        return array.cpu().numpy()

    def permute(self, array, order):
        return array.permute(order)

    def broadcast(self, array, shape):
        return array.expand(shape)


class CuPy(NumPy):
    name = "cupy"

    def __init__(self, device):
        self.cupy = pytest.importorskip("cupy")

    def put(self, array):
        return self.cupy.array(array)

    def get(self, array):
        assert type(array) is self.cupy.ndarray
        return array.get()

    def broadcast(self, array, shape):
        return self.cupy.broadcast_to(array, shape)


class Jax(NumPy):
    name = "jax"
    index_dtype = "int32"

    def __init__(self, device):
        self.jax = pytest.importorskip("jax")
        self.device = self.jax.devices(device)[0]

    def put(self, array):
        return self.jax.device_put(np.array(array), self.device)

    def get(self, array):
        assert isinstance(array, self.jax.Array) and array.devices() == {self.device}
        return np.asarray(array)

    def holds(self, dtype):
        return np.dtype(dtype).itemsize < 8


BY_NAME = {kind.name: kind for kind in (NumPy, Torch, CuPy, Jax)}
