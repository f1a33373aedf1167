"""Side-scan log readers and ping processing."""
