import pickle

import numpy as np
import pytest

from inferlab.execution.cases import CaseBatch


@pytest.mark.parametrize(
    "cases",
    [
        [],
        [(), ()],
        [(np.arange(3.0), 1), (np.ones(3), 2.5)],
        [(np.arange(3),), (np.ones(3),)],
        [(np.arange(3),), (np.arange(4),), ([0, 1, 2],)],
        [(np.arange(2),), (np.arange(2), None, "a"), ()],
        [(np.eye(2), np.array(1.0), np.ma.masked_less([1.0, 2.0], 2))] * 2,
    ],
)
def test_batch_keeps_each_arguments_type_and_value(cases):
    assert repr(list(pickle.loads(pickle.dumps(CaseBatch(cases))))) == repr(cases)


@pytest.mark.parametrize("shared", [np.zeros(2), np.zeros((2, 2)), [0, 0]])
def test_changing_an_argument_affects_no_other(shared):
    for first, second in CaseBatch([(shared, shared)] * 2):
        assert not np.any(first)
        first[0] = 1
        assert not np.any(second)
