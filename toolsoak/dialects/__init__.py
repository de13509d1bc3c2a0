"""How each model family writes calls and thinking. `families/` has one entry for each; `general.py` takes the rest."""
