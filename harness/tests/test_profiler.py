"""The profiler of `make bench`, on work whose amount is known."""

import pytest

from harness.performance import profiler, validation
from harness.tests.limits import TIMEOUT
from pmuboot import Error


def test_a_loop_is_counted_as_kernel_work_and_nothing_else_is():
    trips, repeats, warm_ups, empty_runs, most_glue = 100_000, 3, 1, 7, 16
    profile = profiler.run([f"run loop -e instructions -n {trips} -r {repeats}"], timeout=TIMEOUT)
    work = validation.work(profile)
    glue = work[validation.KERNELS] - 2 * trips * (repeats + warm_ups)
    assert 0 < glue <= most_glue * (repeats + warm_ups + empty_runs)
    assert work[validation.REST] > 1000
    assert any(stack.under("file_flush") and stack.place == "firmware"
               for stack in profile.instructions)


def test_a_function_that_the_image_lacks_is_an_error():
    with pytest.raises(Error, match="no function 'renamed'"):
        profiler.Stack(("command_dispatch",), "image").under("renamed")
