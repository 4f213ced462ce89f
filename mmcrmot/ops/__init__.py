"""Array code that tracking, scoring and metrics share."""
