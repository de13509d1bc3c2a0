"""Running claimed trials on one server."""
