"""The peers. Each runs in a process of its own, through `bench.measure.call_in_subprocess`."""
