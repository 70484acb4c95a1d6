"""One reader for each platform's export. It returns None for a record of any other shape."""
