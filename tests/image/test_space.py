"""The small cases of the faults that `explore` has found."""

from genai_compat.plugin.cases import for_each_known_fault


@for_each_known_fault("image")
def test_known_fault(check_case, backend, fault):
    check_case(fault.example, shows=fault.name)
