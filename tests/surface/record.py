"""Record additions in docs/reference/public.txt: `uv run python tests/surface/record.py`."""

import sys

import named
import offered
import promises

if __name__ == "__main__":
    text, now = promises.FILE.read_text("utf-8"), offered.offered() | named.offered()
    promised = promises.parsed(text)
    if broken := promises.broken(promised, now):
        sys.exit("\n".join(["Nothing is recorded, since this would break users' work:", *broken]))
    preface = text.partition("== ")[0]
    promises.FILE.write_text(promises.written(promises.recorded(promised, now), preface), "utf-8")
