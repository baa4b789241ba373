"""The words that people use in a table of attempts, and what each means."""

import re
import unicodedata
from collections.abc import Sequence

from realgap.logs.readers.cells import MISSING
from realgap.logs.readers.headers import split_unit, words

# The plainest headings come first, and win where a table has several.
_HEADINGS = {
    "outcome": "outcome|result|success|successful|succeeded|pass fail|success failure|success fail"
    "|ok fail|passed|pass|worked|ok|verdict|status",
    "failed": "failed|fail",
    "failure": "failure kind|kind of failure|failure type|type of failure|failure mode"
    "|failure reason|reason for failure|failure cause|cause of failure|failure category"
    "|fail reason|failure|what went wrong|reason|cause|fault|error|problem|kind",
    "damage": "damage|damaged|any damage|broken|breakage",
    "help": "help|help needed|needed help|needs help|human help|intervention|human intervention"
    "|assistance|assisted|assist|takeover",
    "recovery": "recovery|recovery time|time to recover|time to recovery|recovered after",
    "policy": "policy|policy version|policy name|policy id|version|checkpoint|controller",
    "day": "date|date time|datetime|date and time|timestamp|time stamp|when|day",
    "time": "time|time of day|start time|started|start|clock",
    "simulated": "simulated|simulation|sim",
    "notes": "note|comment|remark|observation",
}
_HINT = re.compile(r"[(\[].*|\b(y/n|yes/no|1/0|0/1)\b", re.IGNORECASE)
_YES = re.compile(r"y|yes|true|1([.,]0+)?")
_NO = re.compile(r"n|no|false|0([.,]0+)?")
_GOOD = re.compile(r"ok(ay)?|pass(ed)?|success(ful)?|succeeded|good|worked|[sp✓✔✅]")
_BAD = re.compile(
    r"fail(ed|ure)?|unsuccessful|not? (ok|success(ful)?|good)|nok|ng|bad|crash(ed)?|[f✗✘❌]"
)
_OPEN = re.compile(r"\?+|abort(ed)?|skip(ped)?|invalid|void|cancell?ed|undecided|pending|tbd")
_REMARK = re.compile(r"(.+?) ?(?:[(:,;]| [-–] )(.+?)\)?")


def roles(headings: Sequence[str]) -> dict[str, int]:
    """The column of each role that these headings fill."""
    plain = [" ".join(words(_HINT.sub("", split_unit(heading[:100])[0]))) for heading in headings]
    found: dict[str, int] = {}
    for role, spellings in _HEADINGS.items():
        unit = "( (in )?(ms|sec|seconds|min|minutes|s))?" if role == "recovery" else "s?"
        for spelling in spellings.split("|"):
            for column, heading in enumerate(plain):
                if heading.startswith(spelling) and re.fullmatch(spelling + unit, heading):
                    found.setdefault(role, column)
    return found


def outcome_column(found: dict[str, int]) -> int | None:
    return found.get("outcome", found.get("failed"))


def answer(cell: str) -> bool | None:
    """Yes, no, or None for anything else."""
    word = _bare(cell)
    return True if _YES.fullmatch(word) else False if _NO.fullmatch(word) else None


def outcome(cell: str, asks_failed: bool = False) -> tuple[bool | None, str]:
    """Success, and any remark behind it, as in "fail (tipped over)"; None if it is not known."""
    split = _REMARK.fullmatch(cell) if cell[:1].isalpha() else None
    word, remark = (split[1], split[2].strip()) if split else (cell, "")
    if (said := answer(word)) is not None:
        return said != asks_failed, remark
    word = _bare(word)
    return True if _GOOD.fullmatch(word) else False if _BAD.fullmatch(word) else None, remark


def is_undecided(cell: str) -> bool:
    return _bare(cell) in MISSING or bool(_OPEN.fullmatch(_bare(cell)))


def something(cell: str) -> str:
    """What a cell of damage, help or failure reports; empty if it says that there was none."""
    word = _bare(cell)
    nothing = re.fullmatch(r"nothing|nil|no (damage|help|failure)( needed)?|not needed|[–—]", word)
    if word in MISSING or nothing or answer(cell) is False:
        return ""
    return "yes" if answer(cell) else cell


def _bare(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).casefold().lstrip("' ").rstrip("!. \ufe0f")
