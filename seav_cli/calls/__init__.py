"""One call to a service: its request, limits, price, retries and reply."""
