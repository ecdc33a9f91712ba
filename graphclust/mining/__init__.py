"""Counting passes, the k-partite graph, cliques and frequent sets."""
