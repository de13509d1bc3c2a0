"""The database: its tables, the trial queue and the queries."""
