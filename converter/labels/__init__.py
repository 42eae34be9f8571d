"""What an archive's folders suggest of its runs."""
