import inspect

from repld_kernel.pickling import rebuild

# What checkpoints of version 1 call, with how many arguments. A later release may only add to this.
CALLED = {
    "array_as": 2, "array_view": 5, "cached_function": 2, "cached_property": 2, "cell": 0, "code": 5, "empty_class": 3,
    "exception": 2, "fill_class": 2, "function": 3, "module": 1, "polars_series": 1, "set_attributes": 2, "tensor": 3,
    "type_alias": 3, "join_pieces": 2, "marker": 2, "named_tuple": 3, "outside_piece": 1, "piece": 2,
}  # fmt: skip


def test_what_stored_checkpoints_call_is_still_there():
    assert {name: len(inspect.signature(getattr(rebuild, name)).parameters) for name in CALLED} == CALLED
