import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Keeps the tests' kernels out of the user's cache, and the user's tuning out of them."""
    os.environ["SOFTMAX_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["SOFTMAX_TUNING_FILE"] = "off"


@pytest.fixture(params=["cpu", "cuda-sim"])
def loss_target(request, monkeypatch):
    """Has the losses of `softmax_mlir` compile for each target in turn."""
    import softmax_mlir as sm

    def compile_for_target(program, *types):
        return sm.compile(program(*types), request.param)

    monkeypatch.setattr(sm._loss, "kernel_for", compile_for_target)
