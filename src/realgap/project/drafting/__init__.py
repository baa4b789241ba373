"""`init`: a draft project file from a model and some logs."""
