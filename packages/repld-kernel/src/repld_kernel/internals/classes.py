"""Attributes that Python or a library sets on a class for its own use."""

ABC_STATE = "_abc_impl"
# Tested with SQLAlchemy itself in tests-integration/live/test_real_code.py.
SQLALCHEMY_MANAGER = "_sa_class_manager"
