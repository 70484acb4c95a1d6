"""The task's metrics."""
