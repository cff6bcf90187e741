"""The rows that the grammars found, as Arrow tables and pandas frames."""
