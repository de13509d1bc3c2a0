"""The hosts that run trials: their hardware, their health, and waking them."""
