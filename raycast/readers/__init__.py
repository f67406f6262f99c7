"""Readers of the files that users bring. Each format's library is imported only when a file needs it."""
