"""Task 2: write out what is left unsaid."""
