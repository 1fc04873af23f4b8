"""Records, errors, seeds and the clock."""
