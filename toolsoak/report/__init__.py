"""A sweep's figures: cells, comparisons and single trials."""
