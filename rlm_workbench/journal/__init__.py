"""A run's events, the files that hold them, and the state that they add up to."""
