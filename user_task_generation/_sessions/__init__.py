"""Workloads: users who repeat tasks, and take up new ones, over many sessions."""
