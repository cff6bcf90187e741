"""A folder of logs as one page, one workbook, and the figures and tables behind them."""

from cpulab.report.document import Report

__all__ = ["Report"]
