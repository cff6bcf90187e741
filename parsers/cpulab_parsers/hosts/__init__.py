"""Tell apart the lines of the hosts, ranks and containers in one log."""
