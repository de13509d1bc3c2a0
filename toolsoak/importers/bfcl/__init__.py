"""The Berkeley Function Calling Leaderboard's single-turn Python cases, as ordinary scenarios."""
