"""The providers' routes on loopback. It tests plumbing and speed, and is never evidence of accuracy."""

from tests.simulator.server import Request, Response, Simulator

__all__ = ["Request", "Response", "Simulator"]
