"""Calling language models: fallback chain, cache, pacing and retry, provider."""
