"""Stored tasks, workloads and BFCL files, read into what an episode needs."""
