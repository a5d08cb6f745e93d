#!/bin/sh
# Prints a new set of the stack's passwords, as KEY=VALUE lines.
set -eu

for name in POSTGRES_PASSWORD PREFECT_DATABASE_PASSWORD MLFLOW_DATABASE_PASSWORD S3_SECRET_KEY \
    MLFLOW_FLASK_SERVER_SECRET_KEY MLFLOW_TRACKING_PASSWORD PREFECT_API_AUTH_STRING; do
    password=$(openssl rand -hex 24)
    [ "$name" = PREFECT_API_AUTH_STRING ] && password=gdllm:$password
    echo "$name=$password"
done
