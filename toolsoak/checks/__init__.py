"""Pure functions that judge a transcript. `grade` lists them."""
