"""One module per stage: each reads its inputs, calls the core, writes its outputs and logs to MLflow."""

import os

# The packages whose log records are shown to the user.
LOGGERS = ("gdllm_core", "gdllm_tasks", "gdllm_flows")

# The libraries read these as they are imported, so they are set before any module of this package loads.
QUIET_ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}
os.environ.update({name: value for name, value in QUIET_ENVIRONMENT.items() if name not in os.environ})
