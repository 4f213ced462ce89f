"""The data that tools/fit_scorer.py fits on."""
