"""pip builds a wheel from a git URL, and it runs in a fresh environment once the source is gone."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import softmax_mlir as sm
from support import ROOT


def run(*command, cwd, **variables):
    done = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": "", **variables},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    clone = folder / "source"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    identity = "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"
    for command in (["init"], ["add", "."], ["commit", "-m", "The working tree"]):
        run("git", *identity, *command, cwd=clone)

    build = Path(sm._native.__file__).parents[2]
    launcher = f"{sys.executable};{ROOT / 'python/reuse_objects.py'};{build}"
    setting = f"--config-settings=cmake.define.CMAKE_CXX_COMPILER_LAUNCHER={launcher}"
    pip = sys.executable, "-m", "pip"
    run(*pip, "wheel", "--no-cache-dir", "--no-deps", setting, f"git+file://{clone}", cwd=folder)
    shutil.rmtree(clone)

    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=folder)
    run(*pip, "--python=env", "install", "--no-compile", *folder.glob("*.whl"), cwd=folder)
    return folder / "env"


def test_it_runs_with_numpy_alone_and_no_llvm(environment):
    script = """
import numpy as np, softmax_mlir as sm
print(sm.softmax(np.float32([1000, 1000])), sm.__file__, open("/proc/self/maps").read())
"""
    printed = run(environment / "bin/python", "-c", script, cwd=environment)
    assert printed.startswith(f"[0.5 0.5] {environment}")
    assert "libLLVM" not in printed and "libMLIR" not in printed


def test_it_is_typed_and_exports_no_llvm(environment):
    [package] = environment.glob("lib/*/site-packages/softmax_mlir")
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
    libraries = package / "lib/libsoftmax.so", *package.glob("_native*.so")
    for library in libraries:
        symbols = run("nm", "--dynamic", "--defined-only", library, cwd=environment).lower()
        assert symbols and "llvm" not in symbols and "mlir" not in symbols


def test_the_tools(environment):
    def tool(name, *arguments):
        return run(environment / "bin" / name, *arguments, cwd=environment)

    program = shutil.copy(ROOT / "examples/softmax.mlir", environment)
    for target in ("cpu", "cuda-sim"):
        assert "0.643914" in tool(
            "softmax-run", program, f"--target={target}", "--input=1x1x4xf32=1,2,3,4"
        )
    assert "softmax.online" in tool("softmax-opt", program, "--softmax-online")
    tool("softmax-compile", program, "--target=cpu", "-o", "kernel.o", "--header=kernel.h")
    assert (environment / "kernel.o").read_bytes().startswith(b"\x7fELF")
    assert "--lit-test" in tool("softmax-lsp-server", "--help")


@pytest.mark.parametrize("order", ["ours triton torch jax ours", "jax torch triton ours triton"])
def test_beside_other_copies_of_llvm(environment, order, tmp_path):
    output = run(
        *(environment / "bin/python", Path(__file__).with_name("neighbours.py"), *order.split()),
        cwd=environment,
        PYTHONPATH=sysconfig.get_path("platlib"),
        TRITON_HOME=str(tmp_path),
    )
    assert output.split() == order.split()


def test_torch_compile_finds_the_back_end_by_its_name(environment):
    script = """
import sys, torch
x = torch.randn(70, 1000)
compiled = torch.compile(lambda x: x.softmax(-1), backend="softmax_mlir")
with torch.profiler.profile() as profile:
    torch.testing.assert_close(compiled(x), x.softmax(-1))
print(sys.modules["softmax_mlir"].__file__, {event.name for event in profile.events()})
"""
    others = sysconfig.get_path("platlib")
    printed = run(environment / "bin/python", "-c", script, cwd=environment, PYTHONPATH=others)
    assert printed.startswith(str(environment)) and "softmax_mlir::infer" in printed
