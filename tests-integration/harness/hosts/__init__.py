"""Real hosts, cut off from every network, with the test in the place of their model."""
