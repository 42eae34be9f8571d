"""What the pages that rank experiments show: the board, and each benchmark's leaderboard."""
