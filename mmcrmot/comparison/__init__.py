"""Several methods on one test set, under one protocol, in one table."""
