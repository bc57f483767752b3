"""Tables and reports from stored results. Nothing here uses the network."""
