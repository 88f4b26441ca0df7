"""An evaluation as one HTML page, which needs no script and no network."""

from tagtide.learning.report.page import render_report

__all__ = ["render_report"]
