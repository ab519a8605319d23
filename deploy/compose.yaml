# Doubt and PostgreSQL on one machine. docs/deploy.md has the steps.
name: doubt

services:
  doubt:
    image: doubt
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        VERSION: ${VERSION:-unknown}
    restart: unless-stopped
    stop_grace_period: 1m
    depends_on:
      postgres:
        condition: service_healthy
    env_file: .env
    environment:
      DOUBT_DATABASE_URL: postgres://doubt:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/doubt?sslmode=disable
    ports:
      - 127.0.0.1:8080:8080 # for a proxy that adds TLS
    volumes:
      - data:/var/lib/doubt
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # bubblewrap needs the next three, and no capability.
      - seccomp=unconfined # to make user namespaces
      - apparmor=${APPARMOR_PROFILE:-unconfined} # to mount inside them
      - systempaths=unconfined # to mount a new /proc

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: doubt
      # A repository's set-up command can reach this server, so the password matters.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    healthcheck:
      # By TCP, since the first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, doubt]
      interval: 5s
      retries: 20
    volumes:
      - postgres:/var/lib/postgresql/data

volumes:
  data:
  postgres:
