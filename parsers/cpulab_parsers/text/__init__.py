"""Bytes to clean lines, and the numbers and CPU lists in them."""
