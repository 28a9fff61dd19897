"""A large result asks for huge pages."""

import re
from pathlib import Path

import pytest
import softmax_mlir as sm
import torch
from support import check


@pytest.mark.skipif(
    not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="the kernel has none"
)
def test_a_large_tensor_asks_for_huge_pages():
    # So large that malloc maps it anew, and no earlier advice can cover it.
    x = torch.randn(1, 10000).expand(1000, -1)
    y = sm.softmax(x)
    check("softmax", y[[0, -1]], x[:2])
    middle = y[500].data_ptr()
    maps = Path("/proc/self/smaps").read_text()
    [flags] = [
        flags.split()
        for start, end, flags in re.findall(r"(?ms)^(\w+)-(\w+) .*?^VmFlags:(.*?)$", maps)
        if int(start, 16) <= middle < int(end, 16)
    ]
    assert "hg" in flags
