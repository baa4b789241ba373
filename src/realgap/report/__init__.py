"""Results as one offline HTML page."""

from realgap.report.blocks import Figure, Section, Table, Text, Verdict
from realgap.report.page import write_page
from realgap.report.run_report import write_report

__all__ = ["Figure", "Section", "Table", "Text", "Verdict", "write_page", "write_report"]
