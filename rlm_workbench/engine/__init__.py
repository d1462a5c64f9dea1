"""The loop and its baselines, the cell's tools, budgets, the journal and the state folded from it."""
