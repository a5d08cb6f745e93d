"""Answers without training: a prompted model, and a graph whose parameters are fixed."""
