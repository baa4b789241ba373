"""How soon the command answers."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from timing import Row, in_turns, output, seconds


def comparisons() -> Iterator[Row]:
    script = shutil.which("realgap", path=Path(sys.executable).parent)
    commands = (script, "--help"), (sys.executable, "-c", "import numpy")
    ours, theirs = in_turns([partial(seconds, output, *command) for command in commands], runs=21)
    yield Row(
        "`realgap --help`", 1e3 * ours, '`python -c "import numpy"`', 1e3 * theirs, "ms", most=2
    )
