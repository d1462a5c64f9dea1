import sys

import pytest

from rlm_workbench.context.lazy import giving_way


def test_giving_way_leaves_the_switch_interval_as_it_was():
    usual = sys.getswitchinterval()
    with pytest.raises(KeyboardInterrupt), giving_way():
        with giving_way():
            pass
        assert sys.getswitchinterval() < usual
        raise KeyboardInterrupt
    assert sys.getswitchinterval() == usual
