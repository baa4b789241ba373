"""Results as one offline HTML page."""

from realgap.report.blocks import Animation, Figure, Section, Table, Text, Verdict
from realgap.report.cycles import cycles_section, cycles_verdict
from realgap.report.episodes import animation
from realgap.report.page import write_page
from realgap.report.run_report import write_report

__all__ = [
    "Animation",
    "Figure",
    "Section",
    "Table",
    "Text",
    "Verdict",
    "animation",
    "cycles_section",
    "cycles_verdict",
    "write_page",
    "write_report",
]
