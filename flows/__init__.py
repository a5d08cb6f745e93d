"""Prefect flows and deployments: what runs, in which order, on which pool."""
