# tagtide on the stream "news", with a durable Redis that only this machine can reach.
#
#   echo "REDIS_PASSWORD=$(openssl rand -hex 16)" > deploy/.env
#   docker compose -f deploy/compose.yaml up --build --wait
#
# For the console and the HTTP API, add TAGTIDE_TOKEN to that file, and --profile console before `up`.
name: tagtide

x-password: &password ${REDIS_PASSWORD:?set REDIS_PASSWORD in deploy/.env}
x-logging: &logging
  driver: local # rotates, unlike the default

services:
  redis:
    image: redis:8
    # A commit is on disk before it is confirmed, and a full server refuses rather than forgets.
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory
      - ${REDIS_MAXMEMORY:-2gb}
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - *password
    environment:
      REDISCLI_AUTH: *password
    volumes:
      - redis:/data
    ports:
      - 127.0.0.1:${REDIS_PORT:-6379}:6379
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      start_period: 1m
    restart: unless-stopped
    logging: *logging

  tagtide: &tagtide
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment: &environment
      TAGTIDE_CONFIG: /etc/tagtide/tagtide.toml
      TAGTIDE_REDIS: redis://redis:6379
      TAGTIDE_PASSWORD: *password
      TAGTIDE_STREAM: news
      TAGTIDE_METRICS: 0.0.0.0:8433 # of the container; `ports` decides who reaches it
    volumes:
      - ./tagtide.toml:/etc/tagtide/tagtide.toml:ro
    ports:
      - 127.0.0.1:8433:8433
    depends_on:
      redis:
        condition: service_healthy
    init: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    restart: unless-stopped
    logging: *logging

  console:
    <<: *tagtide
    profiles: [console]
    # With no token it would make one, and print it to the container's log.
    entrypoint: [sh, -c, ': "$${TAGTIDE_TOKEN:?set it in deploy/.env}" && exec tagtide serve']
    environment:
      <<: *environment
      TAGTIDE_SERVE_HOST: 0.0.0.0 # of the container; `ports` decides who reaches it
      TAGTIDE_ALLOWED_HOSTS: console
      TAGTIDE_TOKEN: ${TAGTIDE_TOKEN:-}
      TAGTIDE_TAG_TOKEN: ${TAGTIDE_TAG_TOKEN:-}
      TAGTIDE_REVIEW_TOKEN: ${TAGTIDE_REVIEW_TOKEN:-}
    ports:
      - 127.0.0.1:8434:8434
    healthcheck:
      # It holds no token, so a refusal is the sign of life.
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection('127.0.0.1', 8434); c.request('GET', '/v1/status'); raise SystemExit(c.getresponse().status != 401)
      interval: 10s
      start_period: 1m

volumes:
  redis:
