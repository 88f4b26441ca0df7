"""The conformance suite: does a stage or a chain keep its contract? Needs no test runner."""

from tagtide.testing.suite import Result, assert_conforms, run_checks

__all__ = ["Result", "assert_conforms", "run_checks"]
