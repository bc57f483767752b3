from seav_cli.calls.needs import build_backend

__all__ = ["build_backend"]
