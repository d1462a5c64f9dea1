"""The functions that a cell can call. They run on the host, so each is written once for every sandbox."""
