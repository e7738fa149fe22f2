"""Results as files, which hold only an outline of their model."""
