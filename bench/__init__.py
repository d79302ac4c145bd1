"""Side-by-side benchmarks. Start them with `bench/run`."""
