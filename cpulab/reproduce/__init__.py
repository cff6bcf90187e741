"""`cpulab reproduce`: from the raw logs to a folder of figures, tables and pages."""
