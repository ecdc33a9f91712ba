"""The one mapping from tables and runs to nodes, relationships and blobs, and back.

The graph is for queries. Blobs and row sets hold what reading back needs, exactly and in order.
"""
