"""The text files that users bring: MOTChallenge boxes and spreadsheets."""
