"""A run's folder: where it goes, what is written there, and reading it back."""
