"""Running sessions: their steps, allocation, kinds of trial, and the front ends."""
