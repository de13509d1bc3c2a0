"""What the results mean: cells, comparisons, the recommendation, the gate and history. No layout."""
