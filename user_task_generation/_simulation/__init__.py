"""`simulate` and `grade`, which drive an episode for each task or recorded attempt."""
