# tagtide on the stream "news", with a durable Redis that only this machine can reach.
#
#   echo "REDIS_PASSWORD=$(openssl rand -hex 16)" > deploy/.env
#   docker compose -f deploy/compose.yaml up --build --wait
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

  tagtide:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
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

volumes:
  redis:
