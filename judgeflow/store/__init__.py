"""What judgeflow keeps on disk: whole-file writes, the cache, and run folders."""
