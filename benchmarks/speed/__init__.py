"""Side-by-side timings. Run them on an idle machine."""
