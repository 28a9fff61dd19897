"""Run by test_simulated_gpu.py. `DeviceArray` offers what a CUDA tensor of PyTorch does."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_int, c_int32, c_int64, c_uint8, c_uint16, c_void_p

import driver
import numpy as np
import pytest
import reference
import softmax_mlir as sm
from softmax_mlir import _libraries
from sorted_sample import assert_drawn
from support import DTYPES, check, example, normal

CUDA = 2
LEGACY = 1
RELAXED = 2


class DLManagedTensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", c_void_p),
        ("byte_offset", c_int64),
        ("context", c_void_p),
        ("deleter", c_void_p),
    ]


new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class CapsuleArray:
    """A producer with nothing but `__dlpack__`, in its older form."""

    def __init__(self, host):
        self.shape, self.dtype = host.shape, host.dtype
        self.pointer = driver.upload(host)
        # The streams that it has been told to make wait.
        self.waiting = []
        code = {"i": 0, "f": 2, "b": 6}.get(host.dtype.kind, 4)
        shape = (c_int64 * host.ndim)(*host.shape)
        self.tensor = DLManagedTensor(
            self.pointer, (CUDA, 0), host.ndim, code, 8 * host.itemsize, 1, shape
        )

    def __dlpack__(self, *, stream):
        assert stream > 0, "the protocol forbids 0, and JAX fails on -1"
        self.waiting.append(stream)
        return new_capsule(ctypes.addressof(self.tensor), b"dltensor", None)

    def __dlpack_device__(self):
        return CUDA, 0

    def __setitem__(self, index, value):
        raise NotImplementedError

    def to_host(self):
        return driver.download(self.pointer, self.shape, self.dtype)


@CFUNCTYPE(c_int, ctypes.py_object, c_void_p)
def view(array, tensor):
    ctypes.memmove(tensor, ctypes.addressof(array.tensor), DLManagedTensor.context.offset)
    return 0


@CFUNCTYPE(c_int, c_int32, c_int32, POINTER(c_void_p))
def get_stream(device_type, ordinal, stream):
    stream[0] = DeviceArray.current_stream
    return 0


# Version 1.0, four entries that go unused, and these two.
EXCHANGE_API = (c_void_p * 7)(
    1, 0, 0, 0, 0, *(ctypes.cast(f, c_void_p) for f in (view, get_stream))
)
# A capsule does not keep its name alive.
EXCHANGE_NAME = b"dlpack_exchange_api"


class DeviceArray(CapsuleArray):
    current_stream = 0
    __dlpack_c_exchange_api__ = new_capsule(EXCHANGE_API, EXCHANGE_NAME, None)


class OldDeviceArray(DeviceArray):
    __dlpack_c_exchange_api__ = None


class DeviceLibrary(_libraries.Library):
    def empty(self, model, shape, strides, element):
        """As PyTorch's allocator does, it relaxes the thread's mode of capture."""
        mode = c_int(RELAXED)
        driver.call("cuThreadExchangeStreamCaptureMode", ctypes.byref(mode))
        array = type(model)(np.zeros(shape, DTYPES.get(element) or _libraries.DTYPE_NAMES[element]))
        driver.call("cuThreadExchangeStreamCaptureMode", ctypes.byref(mode))
        return array

    def stream(self, device):
        return DeviceArray.current_stream


@pytest.fixture(autouse=True, scope="module")
def device_library():
    driver.start()
    usual = _libraries.library_of
    _libraries.library_of = lambda t: DeviceLibrary() if issubclass(t, DeviceArray) else usual(t)


@pytest.mark.parametrize("element", ["f32", "bf16"])
@pytest.mark.parametrize("op", ["softmax", "log_softmax", "logsumexp"])
def test_results_stay_on_the_device(op, element):
    x = normal(3, 5001, element=element)
    check(op, getattr(sm, op)(DeviceArray(x)).to_host(), x, element=element)


def test_options():
    x, mask, temperature = normal(4, 300), normal(300, seed=1) > 0, np.float32([0.5, 1, 2, 3])
    y = sm.softmax(DeviceArray(x), temperature=DeviceArray(temperature), mask=DeviceArray(mask))
    check("softmax", y.to_host(), np.where(mask, x / temperature[:, None], -np.inf))
    y = sm.softmax(DeviceArray(x), temperature=0.5, softcap=2.0)
    reference.assert_near(y.to_host(), reference.expect("softmax", 2 * np.tanh(x))[0])


def test_topk():
    x = normal(3, 2000)
    best, indices = sm.softmax_topk(DeviceArray(x), 5)
    np.testing.assert_array_equal(indices.to_host(), np.argsort(-x)[:, :5])
    reference.assert_near(best.to_host(), -np.sort(-reference.expect("softmax", x)[0])[:, :5])


def test_a_graph_replays_the_sampler_with_new_settings(monkeypatch):
    x = normal(2, 60_000)
    settings = [DeviceArray(np.zeros(2, kind)) for kind in ("f", "f", np.int32)]
    logits, out = DeviceArray(x), tuple(DeviceArray(np.zeros(2, kind)) for kind in (np.int64, "f"))
    stream = driver.get("cuStreamCreate", 1)
    monkeypatch.setattr(DeviceArray, "current_stream", stream)
    driver.call("cuStreamBeginCapture_v2", stream, 0)
    sm.sample(logits, *settings, top_p=0.9, out=out)
    graph = ctypes.c_uint64()
    driver.call("cuStreamEndCapture", stream, ctypes.byref(graph))
    later = np.float32([0.3, 0.8]), np.float32([1, 2]), np.int32([0, 50])
    for array, values in zip(settings, later):
        driver.call("cuMemcpyHtoD_v2", array.pointer, values.ctypes.data, values.nbytes)
    driver.call("cuGraphLaunch", driver.get("cuGraphInstantiateWithFlags", graph, 0), stream)
    for row, token, log_p, uniform, t, k in zip(x, *(each.to_host() for each in out), *later):
        assert_drawn(row, uniform, token, log_p, temperature=t, top_k=k, top_p=0.9)


def test_a_label_out_of_range_gives_nan():
    x, labels = normal(3, 700), DeviceArray(np.array([5, -100, 700]))
    p, logits = reference.expect("softmax", x)[0], DeviceArray(x)
    loss = sm.cross_entropy(logits, labels).to_host()
    reference.assert_near(loss, np.array([-np.log(p[0, 5]), 0, np.nan]))
    sm.cross_entropy_grad(logits, labels, out=logits)
    expected = (p - (np.arange(700) == 5)) * [[1], [0], [np.nan]]
    reference.assert_near(logits.to_host(), expected)


def test_losses():
    x, y, labels = normal(3, 700), normal(3, 700, seed=1), np.array([5, -100, 700])
    log_p, log_q = (reference.expect("log_softmax", each / 2)[0] for each in (x, y))
    x, y, labels = map(DeviceArray, (x, y, labels))
    picked, entropy = sm.token_logprobs(x, labels, 2.0)
    reference.assert_near(picked.to_host(), np.array([log_p[0, 5], 0, np.nan]))
    reference.assert_near(entropy.to_host(), -(np.exp(log_p) * log_p).sum(-1) * [1, 0, 1])
    mean = sm.kl_div(x, y, 2.0, reduction="mean").to_host()
    reference.assert_near(mean, np.array((np.exp(log_p) * (log_p - log_q)).sum() / 3))


def test_attention():
    q, k, v = (normal(1, heads, 6, 8, scale=1, seed=n) for n, heads in enumerate((2, 1, 1)))
    o = sm.attention(*map(DeviceArray, (q, k, v)), causal=True, scale=1, offset=-1)
    scores = np.where(np.tri(6, k=-1), q.astype(float) @ k.swapaxes(2, 3), -np.inf)
    reference.assert_near(o.to_host(), reference.expect("zero_masked", scores)[0] @ v)


@pytest.mark.parametrize("kind", [DeviceArray, OldDeviceArray])
def test_a_graph_captures_the_work_on_the_current_stream(kind, monkeypatch):
    x = normal(2, 300_000)  # long enough to need a workspace
    source, out = kind(x), kind(np.zeros_like(x))
    stream = driver.get("cuStreamCreate", 1)
    monkeypatch.setattr(DeviceArray, "current_stream", stream)
    driver.call("cuStreamBeginCapture_v2", stream, 0)
    sm.softmax(source, out=out)
    graph = ctypes.c_uint64()
    driver.call("cuStreamEndCapture", stream, ctypes.byref(graph))
    assert not out.to_host().any()
    runnable = driver.get("cuGraphInstantiateWithFlags", graph, 0)
    driver.call("cuGraphLaunch", runnable, stream)
    check("softmax", out.to_host(), x)


def test_after_a_warm_up_the_workspace_is_the_library_s(monkeypatch):
    x, made = normal(3, 270_000), []

    def empty(self, model, shape, strides, element):
        made.append(DeviceArray(np.zeros(shape, np.int8)))
        return made[-1]

    monkeypatch.setattr(DeviceLibrary, "empty", empty)
    for _ in range(2):
        out = DeviceArray(np.zeros_like(x))
        sm.log_softmax(DeviceArray(x), out=out)
        check("log_softmax", out.to_host(), x)
    assert made[-1].to_host().any()


def test_another_library_needs_out():
    x = normal(2, 3, 40)
    array = CapsuleArray(x)
    with pytest.raises(TypeError, match="need out="):
        sm.softmax(array)
    sm.compile(example("softmax"), target="cuda")(array, out=array)
    check("softmax", array.to_host(), x)


@pytest.mark.parametrize("kind", [DeviceArray, OldDeviceArray])
@pytest.mark.parametrize("is_default", [True, False])
def test_the_first_array_s_stream_waits_for_the_others(kind, is_default, monkeypatch):
    stream = 0 if is_default else driver.get("cuStreamCreate", 1)
    monkeypatch.setattr(DeviceArray, "current_stream", stream)
    x, mask = normal(4, 300), normal(300, seed=1) > 0
    for first, other, expected in (
        (kind, CapsuleArray, stream or LEGACY),
        (CapsuleArray, kind, LEGACY),
    ):
        arrays = first(x), other(mask), other(np.zeros_like(x))
        sm.softmax(arrays[0], mask=arrays[1], out=arrays[2])
        check("softmax", arrays[2].to_host(), np.where(mask, x, -np.inf))
        # The exchange API serves alone for an array whose library is on that stream.
        is_direct = other is DeviceArray and is_default
        for array in arrays[1:]:
            assert array.waiting[-1:] == ([] if is_direct else [expected])


def test_devices_never_mix():
    x = normal(2, 3, 40)
    for call in (
        lambda: sm.softmax(DeviceArray(x), mask=x),
        lambda: sm.softmax(x, out=DeviceArray(x)),
        lambda: sm.compile(example("softmax"))(DeviceArray(x)),
        lambda: sm.compile(example("softmax"), target="cuda")(x),
    ):
        with pytest.raises(ValueError, match=r"(?i)cpu|host"):
            call()
