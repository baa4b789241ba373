"""`init`: a draft project file from a model and some logs."""

from realgap.project.drafting.drafting import Draft, init

__all__ = ["Draft", "init"]
