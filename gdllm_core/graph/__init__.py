"""Graph models that refine the language model's scores over a document."""
