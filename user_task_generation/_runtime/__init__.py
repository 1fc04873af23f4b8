"""A running app: its state, a call and its changes. No files, threads or answer keys."""
