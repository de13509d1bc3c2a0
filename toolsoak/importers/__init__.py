"""Other people's formats, turned into scenarios."""
