"""Reports: an author's Markdown, with figures that the build fills in."""
