"""Every trial, by suite."""

from benchmarks.sweep import kernel_cases, linear_cases

SUITES = {"kernel": kernel_cases.TRIALS, "linear": linear_cases.TRIALS}
