"""Results laid out for the terminal, HTML, Markdown, CSV and JUnit. No queries or statistics."""
