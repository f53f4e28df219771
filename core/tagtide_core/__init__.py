"""The engine: facts, their store, the graph, rankers and refresh scheduling. No network."""
