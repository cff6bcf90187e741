"""One module for each tool, holding its grammar."""
