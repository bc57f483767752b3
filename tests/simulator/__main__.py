import argparse
import asyncio
from contextlib import suppress

from tests.simulator import Simulator

parser = argparse.ArgumentParser(description="Serve the providers' routes on 127.0.0.1.")
parser.add_argument("--port", type=int, required=True, help="0 picks a free port")
parser.add_argument("--latency", type=float, default=0.0, metavar="SECONDS")
arguments = parser.parse_args()

simulator = Simulator(arguments.latency, keep_requests=False)
with suppress(KeyboardInterrupt):
    asyncio.run(simulator.serve(arguments.port, lambda: print(simulator.url, flush=True)))
