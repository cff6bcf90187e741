"""perf stat, with one module for each form of its output."""
