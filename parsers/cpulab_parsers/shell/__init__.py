"""Command lines: which program each run came from, with its arguments and binding."""
