"""Array code that tracking, scoring and metrics share.

- `assignment.py`: sparse Hungarian assignment, and mutual best match.
- `clustering.py`: correlation clustering.
- `crop_quality.py`: visibility, truncation, and how well a crop shows its person.
- `grouping.py`: sums, means and connected components of labelled rows.
- `interpolation.py`: linear interpolation.
- `lighting.py`: exposure correction and white balance.
- `nms.py`: non-maximum suppression.
"""
