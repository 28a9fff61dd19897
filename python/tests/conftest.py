import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Keeps the tests' kernels out of the user's cache, and the user's tuning out of them."""
    os.environ["SOFTMAX_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["SOFTMAX_TUNING_FILE"] = "off"
