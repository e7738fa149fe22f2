"""Models as files, which hold no code."""
