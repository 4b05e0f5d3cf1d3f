# Gives the worker and the API the host's first NVIDIA GPU. Needs the NVIDIA Container Toolkit.
#   docker compose -f docker-compose.yml -f compose.gpu.yaml up
# For each further GPU, add another worker service with that GPU's id.
x-gpu: &gpu
  build:
    args:
      TORCH_INDEX: https://pypi.org/simple
  environment:
    # With `auto`, a GPU that cannot be used would mean the CPU. This stops the worker instead.
    ADAPTD_DEVICE: ${ADAPTD_DEVICE:-cuda}
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            device_ids: ["0"]
            capabilities: [gpu]

# Names of their own, or compose would start the CPU images that it built earlier.
services:
  api:
    <<: *gpu
    image: adaptd-api-cuda
  worker:
    <<: *gpu
    image: adaptd-worker-cuda
