"""GDLLM's library: documents and corpora, language models, graphs and evaluation."""
