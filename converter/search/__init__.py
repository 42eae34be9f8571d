"""Finding what to convert: the formats, the search through folders, and what the user has said of each path."""
