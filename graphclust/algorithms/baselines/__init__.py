"""The published methods that the main ones are compared with."""
