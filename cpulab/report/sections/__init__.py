"""One module a section of the page, each with `build(analysis) -> Section`."""
