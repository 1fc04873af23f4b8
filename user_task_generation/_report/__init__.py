"""Reports on a file of tasks, transcripts or queries, as figures and as a web page."""
