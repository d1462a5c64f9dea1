"""Pure functions from a run's state to tables, HTML, Markdown and notebooks, and the panels' JavaScript."""
