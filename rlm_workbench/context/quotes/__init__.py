"""Checking a quote against its source."""
