# `docker compose up` serves adaptd on http://localhost:8000.
# Add `-f docker-compose.yml -f compose.gpu.yaml` for a GPU, `-f compose.s3.yaml` for S3 storage.
name: adaptd

x-adaptd: &adaptd
  build: .
  init: true
  restart: unless-stopped
  # A stopping worker hands its job back to the queue first.
  stop_grace_period: 45s
  # Any ADAPTD_* setting can go in this file.
  env_file:
    - path: .env
      required: false
  volumes:
    - data:/data
    - cache:/cache
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

# These win over `env_file`, so each is only a default.
x-environment: &environment
  ADAPTD_DATABASE_URL: ${ADAPTD_DATABASE_URL:-postgresql://adaptd@postgres:5432/adaptd}
  # Outside the URL, a password needs no escaping.
  PGPASSWORD: &postgres-password ${POSTGRES_PASSWORD:-adaptd}
  ADAPTD_BROKER_URL: ${ADAPTD_BROKER_URL:-redis://redis:6379/0}
  ADAPTD_STORAGE_URL: ${ADAPTD_STORAGE_URL:-file:///data/objects}

services:
  api:
    <<: *adaptd
    # Inside its container the API must bind 0.0.0.0. That needs no key for as long as the port is
    # published on loopback only.
    entrypoint:
      - sh
      - -c
      - |
        case "$${ADAPTD_HOST:-127.0.0.1}" in
          127.* | ::1) export ADAPTD_ALLOW_OPEN_BIND=true ;;
        esac
        exec "$$@"
      - entrypoint
    command: ["adaptd", "api", "--host", "0.0.0.0", "--port", "8000"]
    environment:
      <<: *environment
      # No value: taken from the shell or from .env when it is set there.
      ADAPTD_API_KEY:
      ADAPTD_HOST:
    ports:
      - host_ip: ${ADAPTD_HOST:-127.0.0.1}
        published: ${ADAPTD_PORT:-8000}
        target: 8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *adaptd
    command: ["adaptd", "worker"]
    environment:
      <<: *environment
      ADAPTD_HEARTBEAT_FILE: ${ADAPTD_HEARTBEAT_FILE:-/tmp/adaptd-heartbeat}
    shm_size: 2gb
    healthcheck:
      test: ["CMD-SHELL", 'find "$$ADAPTD_HEARTBEAT_FILE" -mmin -1 | grep -q .']
      interval: 15s
      timeout: 5s
      start_period: 60s

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: adaptd
      POSTGRES_PASSWORD: *postgres-password
      POSTGRES_DB: adaptd
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP: the temporary server that sets up a new database listens on a socket only.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "adaptd"]
      interval: 5s
      timeout: 5s
      start_period: 30s

  # Redis needs no volume: it carries only job ids, and lost ones are published again.
  redis:
    image: redis:8
    restart: unless-stopped
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s
      timeout: 5s

volumes:
  data:
  cache:
  postgres:
