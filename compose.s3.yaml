# Keeps datasets and models in an S3-compatible server, as several machines need.
#   docker compose -f docker-compose.yml -f compose.s3.yaml up
# Choose it before the first upload: files already in the `data` volume are not moved.
x-s3-client: &s3-client
  environment:
    ADAPTD_STORAGE_URL: ${ADAPTD_STORAGE_URL:-s3://adaptd}
    ADAPTD_S3_ENDPOINT: ${ADAPTD_S3_ENDPOINT:-http://s3:8333}
    ADAPTD_S3_ACCESS_KEY_ID: &key-id ${ADAPTD_S3_ACCESS_KEY_ID:-${S3_ACCESS_KEY_ID:-adaptd}}
    ADAPTD_S3_SECRET_ACCESS_KEY: &secret ${ADAPTD_S3_SECRET_ACCESS_KEY:-${S3_SECRET_ACCESS_KEY:-adaptd-s3-secret}}
  depends_on:
    s3:
      condition: service_healthy

services:
  api: *s3-client
  worker: *s3-client

  # No port is published. For other machines publish 8333 alone, with keys of your own:
  # SeaweedFS's other ports serve files without credentials.
  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - mini
      - -dir=/data
      - -admin.ui=false
      - -webdav=false
      - -s3.port.iceberg=0
      - -master.telemetry=false
    environment:
      AWS_ACCESS_KEY_ID: *key-id
      AWS_SECRET_ACCESS_KEY: *secret
    volumes:
      - s3:/data
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8333/healthz"]
      interval: 5s
      timeout: 5s
      start_period: 30s

volumes:
  s3:
