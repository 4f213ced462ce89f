"""The text files that users bring: MOTChallenge boxes, labels and spreadsheets."""
