"""Which run a snapshot is: its key, its labels and its links."""
