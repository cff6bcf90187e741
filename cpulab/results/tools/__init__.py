"""One module a tool: its rows as numbers, with everything that changes the work."""
