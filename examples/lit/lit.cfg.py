"""A lit suite for your own kernels. Copy this folder anywhere, and run:

    lit -v . -Dprefix=PREFIX

PREFIX is where softmax-mlir is installed. Without it, the tools are found on PATH, as FileCheck is.
"""

import os

import lit.formats

config.name = "my-kernels"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]

if prefix := lit_config.params.get("prefix"):
    tools = os.path.join(os.path.abspath(prefix), "bin")
    config.environment["PATH"] = tools + os.pathsep + config.environment["PATH"]
# A tuned schedule would make the results depend on who runs the tests.
config.environment["SOFTMAX_TUNING_FILE"] = "off"
