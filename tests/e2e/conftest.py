"""Fixtures for every end-to-end test. The plain helpers are in harness.py."""

import pytest

pytest.register_assert_rewrite("harness")

from harness import Terapipe  # noqa: E402


@pytest.fixture(autouse=True)
def no_sanitizer_report(tmp_path_factory, monkeypatch):
    """A stage that crashes is restarted and its job succeeds, so only its report tells."""
    reports = tmp_path_factory.mktemp("reports")
    monkeypatch.setenv("ASAN_OPTIONS", f"log_path={reports}/asan:handle_abort=1")
    monkeypatch.setenv("UBSAN_OPTIONS", f"log_path={reports}/ubsan:print_stacktrace=1")
    yield
    for report in reports.iterdir():
        pytest.fail(report.read_text(errors="replace"), pytrace=False)


@pytest.fixture
def tp(tmp_path, tmp_path_factory):
    """Runs the program in tmp_path, and checks afterwards that it left no scratch file."""
    runner = Terapipe(tmp_path, tmp_path_factory.mktemp("scratch"))
    yield runner
    runner.end_all()
    assert list(runner.scratch.iterdir()) == []
