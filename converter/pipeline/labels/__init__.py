"""What a conversion makes of folders, and the links that follow from a run's labels."""
