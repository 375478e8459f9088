"""Side-by-side measurements, run by `scripts/bench`. They read /proc, so they need Linux."""
