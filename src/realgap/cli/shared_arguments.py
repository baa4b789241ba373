"""What the grammars of several commands have in common."""

import argparse
import contextlib
from collections.abc import Callable

Add = Callable[[str, str, str], argparse.ArgumentParser]  # from a name, a purpose and a default DIR


def share(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (value := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) <= 1:
            return value
    raise argparse.ArgumentTypeError(f'"{text}" is no share from 0 to 1, such as 0.95 or 95%')


def whole(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number, 0 or more')
    return int(text)
