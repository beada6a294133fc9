"""Proving a plan: real tiles move through buffers of the planned sizes, and every byte is counted."""
