"""Figures and tables as files, notebook outputs and web pages."""
