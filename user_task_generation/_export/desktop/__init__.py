"""What a task needs on a Windows desktop: its files, the setup that puts them there, its check."""
