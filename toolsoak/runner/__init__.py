"""Running the queue's jobs on one server: trials, and judging them."""
