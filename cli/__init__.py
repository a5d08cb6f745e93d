"""The `gdllm` command."""
