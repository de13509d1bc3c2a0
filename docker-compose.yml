# The hub of a fleet: Postgres, Redis, the dashboard and, with `--profile worker`, a worker on an NVIDIA GPU.
# Its settings are in .env: see docs/guides/deploy.md.
name: toolsoak

x-toolsoak: &toolsoak
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-services: &services
  TOOLSOAK_DATABASE_URL: postgresql://toolsoak:${POSTGRES_PASSWORD}@postgres:5432/toolsoak
  TOOLSOAK_BROKER_URL: redis://:${REDIS_PASSWORD}@redis:6379/0

x-lasting: &lasting
  restart: unless-stopped
  logging:
    driver: local # rotates its files

x-checks: &checks
  interval: 5s
  timeout: 5s
  retries: 24

services:
  postgres:
    <<: *lasting
    image: postgres:17
    shm_size: 256mb
    environment:
      POSTGRES_USER: toolsoak
      POSTGRES_DB: toolsoak
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as docs/guides/deploy.md shows}
    ports: ["${PUBLISH_ON:-127.0.0.1}:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *checks
      # Over TCP, because the image first runs a temporary server on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, toolsoak]

  redis:
    <<: *lasting
    image: redis:7
    # It only wakes workers, so it keeps nothing on disk.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env, as docs/guides/deploy.md shows}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    ports: ["${PUBLISH_ON:-127.0.0.1}:${REDIS_PORT:-6379}:6379"]
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]

  migrate:
    <<: *toolsoak
    command: [db, upgrade]
    environment: *services
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: [*toolsoak, *lasting]
    command: [serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *services
      TOOLSOAK_API_TOKEN: ${TOOLSOAK_API_TOKEN:?set it in .env, as docs/guides/deploy.md shows}
    ports: ["${PUBLISH_ON:-127.0.0.1}:${API_PORT:-8000}:8000"]
    depends_on:
      migrate: { condition: service_completed_successfully }
      redis: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]

  ollama:
    <<: *lasting
    profiles: [worker]
    image: ollama/ollama:${OLLAMA_VERSION:-0.24.0}
    environment:
      OLLAMA_NUM_PARALLEL: ${OLLAMA_NUM_PARALLEL:-1}
    volumes: ["ollama:/root/.ollama"]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]
    healthcheck:
      <<: *checks
      test: [CMD, ollama, list]

  worker:
    <<: [*toolsoak, *lasting]
    profiles: [worker]
    command: [worker, --name, "${WORKER_NAME:-hub}", --server, "http://ollama:11434", --pull]
    environment:
      <<: *services
      TOOLSOAK_WEBHOOK_URL: ${TOOLSOAK_WEBHOOK_URL:-}
    stop_grace_period: 30s
    deploy:
      resources:
        reservations:
          # `utility` brings nvidia-smi, from which the worker learns its hardware and pool.
          devices: [{ driver: nvidia, count: all, capabilities: [gpu, utility] }]
    depends_on:
      migrate: { condition: service_completed_successfully }
      redis: { condition: service_healthy }
      ollama: { condition: service_healthy }

volumes:
  postgres:
  ollama:
