"""The console scripts, which start the programs that the wheel carries."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    tool = Path(__file__).parent / "bin" / Path(sys.argv[0]).name
    # Python ignores these, and the tool would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(tool, [str(tool), *sys.argv[1:]])
