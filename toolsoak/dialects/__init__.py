"""How each model family writes calls and thinking."""
