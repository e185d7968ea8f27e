"""Proof that the suite can fail: each planted fault turns a green test into a mismatch."""

import subprocess
import sys

import pytest
from every_fault import FAULTS

from genai_compat.results import storage
from genai_compat.results.format import Outcome


@pytest.fixture
def run_suite(pytestconfig, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "pytest", f"--out={tmp_path}", *arguments]
        process = subprocess.run(command, cwd=pytestconfig.rootpath, check=False)
        (path,) = tmp_path.glob("*.json")
        return process.returncode, storage.load(path).tests

    return run


def test_the_victims_pass_without_a_fault(run_suite):
    victims = sorted({fault.test for fault in FAULTS})
    status, records = run_suite(*victims)
    assert {record.id: record.outcome for record in records} == dict.fromkeys(victims, Outcome.PASS)
    assert status == 0


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_fault_is_caught(run_suite, fault):
    status, (record,) = run_suite("-p", "planting", f"--fault={fault.name}", fault.test)
    assert (status, record.outcome) == (1, Outcome.MISMATCH), record.message
    assert fault.located in (None, record.fault)
    assert fault.says in record.message
