from tests.servers.conftest import read, request_for

__all__ = ["read", "request_for"]
