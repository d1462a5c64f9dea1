"""A Jupyter workbench for Recursive Language Models."""
