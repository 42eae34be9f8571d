"""The commands that change or check a root."""
