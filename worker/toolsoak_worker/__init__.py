"""The worker: under Celery where there is a broker, and by itself on one box."""
