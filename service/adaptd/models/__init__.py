import os

# OpenMP reads this once, when torch is imported. By default its idle threads spin for
# milliseconds, which starves an API and a worker that share a few cores.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
