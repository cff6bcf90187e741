"""Log text to tidy tables."""
