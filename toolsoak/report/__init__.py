"""Results turned into tables, charts, decisions and exports."""
