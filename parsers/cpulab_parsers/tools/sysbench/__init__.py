"""sysbench: its report, the wording of its versions, and its interval lines."""
