"""Scenario files turned into validated models."""
