"""The LoRA-tuned language model that scores event pairs."""
