"""Running transformers models on this machine. Importing these modules imports torch."""
