"""Side-by-side timings of GDLLM and stock Transformers + PEFT."""
