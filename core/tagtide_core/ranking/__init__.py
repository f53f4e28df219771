"""From the graph to one user's list."""
