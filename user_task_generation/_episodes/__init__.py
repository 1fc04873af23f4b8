"""One attempt at one task, driven by the caller, and the simulated users."""
