"""The CPU benchmark, which `./dev bench` runs."""

import os

# Otherwise ONNX Runtime reports its use over the network. It reads this as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
