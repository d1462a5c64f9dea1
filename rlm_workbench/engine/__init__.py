"""The loop and its baselines, the tools of a cell, and the checks that an answer must pass."""
