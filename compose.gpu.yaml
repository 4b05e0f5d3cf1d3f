# Gives the worker and the API the host's first NVIDIA GPU. Needs the NVIDIA Container Toolkit.
#   docker compose -f docker-compose.yml -f compose.gpu.yaml up
# For each further GPU, add another worker service with that GPU's id.
x-gpu: &gpu
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            device_ids: ["0"]
            capabilities: [gpu]

services:
  api: *gpu
  worker: *gpu
