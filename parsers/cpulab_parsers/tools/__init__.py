"""One module for each tool, holding its grammar and the columns of its tables."""
