"""The effects that a project file can name."""

from realgap.robot.effect import Effect

BUNDLED: dict[str, type[Effect]] = {}
