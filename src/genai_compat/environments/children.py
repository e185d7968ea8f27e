"""Calling a worker in a built environment, from the user's interpreter."""

from genai_compat.environments.building import Environment
from genai_compat.stages.child import Child


def child_in(environment: Environment) -> Child:
    return Child(str(environment.python), inherited=environment.variables())
