"""Files to tables, in memory or on disk, and results to folders."""
