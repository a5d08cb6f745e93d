"""Prefect flows and deployments: what runs, in which order, on which pool."""

import gdllm_tasks  # noqa: F401  It turns telemetry off, which must come before Prefect is imported.
