"""Measures clcd beside plain OpenCL. scripts/bench runs it; docs/performance.md has the method."""
