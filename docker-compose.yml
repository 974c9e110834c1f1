# Every service on one machine. docs/deploying.md says how to make the .env that it needs.
name: synod

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-settings: &settings
  SYNOD_MONGODB_URL: mongodb://synod:${MONGODB_PASSWORD:?set it in .env}@mongodb:27017/synod?directConnection=true
  SYNOD_NATS_URL: nats://services:${NATS_PASSWORD:?set it in .env}@nats:4222
  OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318

x-service: &service
  <<: *confined
  build: { context: ., dockerfile: deploy/Dockerfile, target: server }
  environment: *settings
  depends_on:
    mongodb: { condition: service_healthy }
    nats: { condition: service_healthy }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7420/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    start_period: 1m
  stop_grace_period: 30s

x-runner-image: &runner-image { context: ., dockerfile: deploy/Dockerfile, target: runner }

services:
  gateway:
    <<: *service
    command: [serve, gateway]
    # For single sign-on and other settings of the gateway.
    env_file:
      - { path: gateway.env, required: false }
    environment:
      <<: *settings
      SYNOD_ADMIN_TOKEN: ${SYNOD_ADMIN_TOKEN:?set it in .env}
      SYNOD_ALLOWED_HOSTS: ${SYNOD_ALLOWED_HOSTS:-gateway}
    ports: ["127.0.0.1:7420:7420"]
  builder:
    <<: *service
    command: [serve, builder]
  orchestrator:
    <<: *service
    command: [serve, orchestrator]
  leases:
    <<: *service
    command: [serve, leases]
  projector:
    <<: *service
    command: [serve, projector]
  connector:
    <<: *service
    command: [serve, connector]
    environment:
      <<: *settings
      SYNOD_SECRETS_DIR: /etc/synod/secrets
      SYNOD_OUTBOUND_ALLOW:
      SYNOD_PUBLIC_URL: ${SYNOD_PUBLIC_URL:-http://localhost:7420}
    # To write one: docker compose exec -T connector synod secrets set NAME < FILE
    volumes: ["secrets:/etc/synod/secrets"]

  # Makes the runner's token once, so that the runner never sees the admin's.
  runner-token:
    <<: *confined
    restart: "no"
    build: *runner-image
    entrypoint: [sh, -c, "test -s token || synod tokens create runner --role runner >token"]
    environment:
      SYNOD_URL: http://gateway:7420
      SYNOD_TOKEN: ${SYNOD_ADMIN_TOKEN}
    volumes: ["runner-token:/home/synod"]
    depends_on:
      gateway: { condition: service_healthy }

  runner:
    <<: *confined
    build: *runner-image
    command: [runner, --config, /etc/synod/runner.yaml]
    hostname: runner
    environment:
      SYNOD_URL: nats://runner:${NATS_RUNNER_PASSWORD:?set it in .env}@nats:4222
      SYNOD_TOKEN_FILE: /etc/synod/identity/token
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      ANTHROPIC_API_KEY:
      CODEX_API_KEY:
      GEMINI_API_KEY:
    volumes:
      - runner-home:/home/synod
      - runner-token:/etc/synod/identity:ro
      - ./deploy/runner.yaml:/etc/synod/runner.yaml:ro
    tmpfs: ["/tmp:exec"]
    networks: [runners]
    depends_on:
      runner-token: { condition: service_completed_successfully }
      orchestrator: { condition: service_healthy }
    stop_grace_period: 40s

  mongodb:
    <<: *confined
    image: mongo:8.0
    user: "999:999"
    entrypoint: [sh, /scripts/mongodb.sh, start]
    environment:
      MONGODB_PASSWORD: ${MONGODB_PASSWORD}
    volumes:
      - mongodb:/data/db
      - ./deploy/helm/synod/files/mongodb.sh:/scripts/mongodb.sh:ro
    tmpfs: [/tmp]
    healthcheck:
      test: [CMD, sh, /scripts/mongodb.sh, set-up]
      interval: 5s
      timeout: 1m
      start_period: 5m
    stop_grace_period: 1m

  nats:
    <<: *confined
    image: nats:2.12-alpine
    user: "10001:10001"
    entrypoint: [nats-server, --config=/etc/nats/nats.conf]
    environment:
      QUOTED_PASSWORD: "'${NATS_PASSWORD}'"
      QUOTED_RUNNER_PASSWORD: "'${NATS_RUNNER_PASSWORD}'"
    volumes: ["./deploy/helm/synod/files/nats.conf:/etc/nats/nats.conf:ro"]
    tmpfs: ["/var/lib/nats:mode=1777"]
    networks: [default, runners]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
      interval: 5s

  collector:
    <<: *confined
    image: otel/opentelemetry-collector-contrib:0.135.0
    command: [--config=/etc/collector.yaml]
    volumes: ["./deploy/observability/collector.yaml:/etc/collector.yaml:ro"]
    networks: [default, runners]
    ports: ["127.0.0.1:8889:8889"]

  jaeger:
    <<: *confined
    image: jaegertracing/jaeger:2.10.0
    ports: ["127.0.0.1:16686:16686"]

networks:
  runners:

volumes:
  mongodb:
  runner-home:
  runner-token:
  secrets:
