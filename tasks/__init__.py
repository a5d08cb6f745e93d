"""One module per stage: each reads its inputs, calls the core, writes its outputs and logs to MLflow."""
