"""One small reader for each format of log. `recognize.py` picks the reader by a record's content."""
