# make stack
# Prefect, MLflow, their stores and three Docker workers on one machine. Passwords and settings are in .env.
name: gdllm

x-service: &service
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-gdllm: &gdllm
  <<: *service
  image: gdllm:cpu
  pull_policy: never

x-healthcheck: &healthcheck
  interval: 5s
  start_period: 3m

x-worker: &worker
  <<: *gdllm
  env_file: config/workers.env
  environment:
    PREFECT_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING:?run make stack}
    MLFLOW_TRACKING_PASSWORD: ${MLFLOW_TRACKING_PASSWORD:?run make stack}
    HF_TOKEN: ${HF_TOKEN:-}
    GDLLM_ENDPOINT_KEY: ${GDLLM_ENDPOINT_KEY:-}
  volumes: ["${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock"]
  group_add: ["${DOCKER_GID:-0}"]
  depends_on:
    register: { condition: service_completed_successfully }
    mlflow: { condition: service_healthy }

services:
  postgres:
    <<: *service
    image: postgres:18.6-bookworm
    user: "999:999"
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make stack}
      PREFECT_DATABASE_PASSWORD: ${PREFECT_DATABASE_PASSWORD:?run make stack}
      MLFLOW_DATABASE_PASSWORD: ${MLFLOW_DATABASE_PASSWORD:?run make stack}
    volumes:
      - postgres:/var/lib/postgresql
      - ./config/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    networks: [stores]
    healthcheck:
      <<: *healthcheck
      # Over TCP, because the image first runs a temporary server on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    user: "1000:1000"
    # Only the S3 gateway asks for a key, so SeaweedFS's other parts stay on the container's loopback.
    entrypoint: [weed, server]
    command:
      - -dir=/data
      - -ip=127.0.0.1
      - -volume.max=0
      - -master.volumeSizeLimitMB=1024
      - -master.telemetry=false
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: gdllm
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run make stack}
    volumes: ["s3:/data"]
    networks: [stores]
    healthcheck:
      <<: *healthcheck
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8333/healthz"]

  prefect:
    <<: *gdllm
    command: [prefect, server, start, --host=0.0.0.0]
    env_file: config/prefect.env
    environment:
      PREFECT_SERVER_DATABASE_PASSWORD: ${PREFECT_DATABASE_PASSWORD:?run make stack}
      PREFECT_SERVER_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING:?run make stack}
    ports: ["127.0.0.1:${PREFECT_PORT:-4200}:4200"]
    networks: [default, stores]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/ready')"]

  mlflow:
    <<: *gdllm
    command: [mlflow, server, --host=0.0.0.0, --app-name=basic-auth]
    env_file: config/mlflow.env
    environment:
      PGPASSWORD: ${MLFLOW_DATABASE_PASSWORD:?run make stack}
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run make stack}
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_TRACKING_PASSWORD:?run make stack}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_FLASK_SERVER_SECRET_KEY:?run make stack}
    volumes: ["./config/mlflow-auth.ini:/etc/gdllm/mlflow-auth.ini:ro"]
    ports: ["127.0.0.1:${MLFLOW_PORT:-5000}:5000"]
    networks: [default, stores]
    depends_on:
      postgres: { condition: service_healthy }
      s3: { condition: service_healthy }
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]

  register:
    <<: *gdllm
    restart: "no"
    command:
      - gdllm
      - register
      - --workers=docker
      - --job=gpus=${GDLLM_GPUS:-1}
      - --job=data=${GDLLM_DATA:-}
    env_file: config/workers.env
    environment:
      PREFECT_API_AUTH_STRING: ${PREFECT_API_AUTH_STRING:?run make stack}
      GDLLM_SCHEDULE: ${GDLLM_SCHEDULE:-}
    depends_on:
      prefect: { condition: service_healthy }

  orchestrator-worker:
    <<: *worker
    command: [prefect, worker, start, --type=docker, --pool=gdllm-orchestrator]

  cpu-worker:
    <<: *worker
    command: [prefect, worker, start, --type=docker, --pool=gdllm-cpu]

  # It needs no GPU itself: it starts the containers that do.
  gpu-worker:
    <<: *worker
    command: [prefect, worker, start, --type=docker, --pool=gdllm-gpu]

networks:
  # The stages' containers join this one.
  default: { name: gdllm }
  stores: { internal: true }

volumes:
  postgres:
  s3:
