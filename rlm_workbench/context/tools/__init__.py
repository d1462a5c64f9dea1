"""The tools of cells. Each returns a plain value, and writes a short view of it for a model to read."""
