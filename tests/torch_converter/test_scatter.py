"""Accumulating scatters, with enough repeated positions for threads to collide."""

import pytest
import torch

from tests.torch_converter.compare import assert_matches, convert, operators, run


class Accumulate(torch.nn.Module):
    def forward(self, values, places):
        rows, columns = places.unbind(1)
        return (
            values.new_zeros(50, 8).index_add(0, rows.abs(), values),
            values.new_zeros(8, 50).index_add(1, rows.abs(), values.T),
            values.new_ones(50, 30, 8).index_put((rows, columns), values, accumulate=True),
        )


def inputs(count):
    generator = torch.Generator().manual_seed(0)
    values = torch.randint(9, (count, 8), generator=generator).float()
    return values, torch.randint(-30, 30, (count, 2), generator=generator)


def test_no_update_is_lost():
    model = convert(Accumulate(), *inputs(5), dynamic_shapes=({0: "n"}, {0: "n"}))
    assert "ScatterND" not in operators(model)
    for count in (0, 100_000):
        assert_matches(model, Accumulate(), *inputs(count))
    for column in (30, -31):
        with pytest.raises(Exception, match="out of data bounds"):
            run(model, torch.ones(1, 8), torch.tensor([[1, column]]))
