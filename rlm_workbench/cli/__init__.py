"""The `rlm-workbench` command."""
