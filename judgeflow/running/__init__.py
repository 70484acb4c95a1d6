"""One run: plan it, then carry each post through the pipeline, and write it down."""
