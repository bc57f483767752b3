"""`make bench`: speed, memory and cost against the simulator. It says nothing about accuracy."""
