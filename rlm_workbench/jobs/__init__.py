"""Asking models: jobs and their scheduler, the budget, and the check of every quote."""
