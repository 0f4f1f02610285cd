"""A forked child runs on a private copy of the library. Go does not promise that this works, so test it hard."""

import textwrap

import pytest

PRELUDE = """
import os, signal, threading, traceback, warnings
import numpy as np, ndops as nd
warnings.simplefilter("ignore", DeprecationWarning)  # newer Pythons warn about any fork with threads
x = np.arange(1 << 19, dtype=np.float64)

def works():
    with nd.threads(3):
        assert nd.sum(x) == x.size * (x.size - 1) // 2

def in_child(body):
    if (pid := os.fork()) == 0:
        try:
            body()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    assert os.waitpid(pid, 0)[1] == 0
works()
"""


@pytest.fixture
def run(run_python):
    def run_(code, **variables):
        done = run_python(PRELUDE + textwrap.dedent(code), **variables)
        assert done.stderr == ""
        return done.stdout

    return run_


def test_children_of_a_busy_parent(run):
    run("""
        stop = threading.Event()
        def keep_busy():
            while not stop.is_set():
                works()
                nd.empty(100)
        busy = [threading.Thread(target=keep_busy, daemon=True) for _ in range(2)]
        [thread.start() for thread in busy]
        for _ in range(25):
            in_child(works)
        stop.set()
    """)


def test_groups_windows_and_order_statistics_in_a_child(run):
    run("""
        rows, labels = np.sin(x).reshape(8, -1), np.arange(x.size) % 7
        def results():
            with nd.threads(3):
                grouped = [nd.group_reduce(x, labels, how) for how in ("var", "norm2", "median")]
                return [*grouped, nd.nancorr(rows), nd.take(x, labels), nd.move_std(x, 9, 1), nd.median(rows, 1)]
        expected = results()
        def child():
            assert all(map(np.array_equal, results(), expected))
        in_child(child)
    """)


def test_settings_pass_down_generations_that_reuse_descriptors_or_skip_ndops(run):
    run("""
        def descend(depth, expected):
            os.closerange(3, 100)
            if depth % 3:
                works()
                assert (nd.env.tad_threshold, nd.env.isa, nd.env.get_group_limit(0)) == (expected, "portable", 1 << 33)
                nd.env.tad_threshold = expected = 100 + depth
            if depth:
                in_child(lambda: descend(depth - 1, expected))
        nd.env.tad_threshold, nd.env.isa = 7, "portable"
        nd.env.set_group_limit(0, 1 << 33)
        in_child(lambda: descend(10, 7))
        assert nd.env.tad_threshold == 7
    """)


def test_threads_of_a_child_share_one_copy(run):
    run("""
        def child():
            from concurrent.futures import ThreadPoolExecutor
            with ThreadPoolExecutor(6) as threads:
                [future.result() for future in [threads.submit(works) for _ in range(6)]]
            assert len({line.split()[4] for line in open("/proc/self/maps") if "memfd:ndops" in line}) == 1
        in_child(child)
    """)


def test_inherited_buffers_stay_valid_and_can_be_freed(run):
    run("""
        held = [nd.empty(1 << 20), nd.empty(3)]
        held[0][:] = 2
        def is_mapped(address):
            spans = (line.split()[0].split("-") for line in open("/proc/self/maps"))
            return any(int(low, 16) <= address < int(high, 16) for low, high in spans)
        def child():
            held.pop()
            assert nd.sum(held[0]) == 1 << 21
            middle = held[0][1 << 19:].ctypes.data
            held.pop()
            assert not is_mapped(middle)
            own = nd.empty(10)
            assert nd.env.device_counter(0) == own.nbytes
        in_child(child)
        assert held[0].sum() == 1 << 21
    """)


def test_threadpoolctl_steers_the_live_copy(run):
    run("""
        import threadpoolctl
        nd.env.max_threads = 4
        from_parent = threadpoolctl.ThreadpoolController()
        def child():
            works()
            for controller in (from_parent, threadpoolctl.ThreadpoolController()):
                assert len(controller.select(user_api="ndops")) == 1
                with controller.limit(limits=2):
                    assert nd.get_environment().omp_threads == 2
                assert nd.env.max_threads == 4
        in_child(child)
    """)


def test_a_signal_handler_may_fork_during_a_call(run):
    assert run("""
        parent = os.getpid()
        endless = np.lib.stride_tricks.sliding_window_view(np.ones(1 << 22), 1 << 21)
        def handler(*_):
            if nd.env.device_counter(0) == 0:  # no scratch space in use: the call has not begun
                signal.setitimer(signal.ITIMER_REAL, 0.05)
            elif pid := os.fork():
                assert os.waitpid(pid, 0)[1] == 0
                raise TimeoutError
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        try:
            with nd.threads(3):
                nd.var(endless)
        except (RuntimeError, TimeoutError) as error:
            works()
            print(os.getpid() == parent, type(error).__name__, flush=True)
    """).splitlines() == ["False RuntimeError", "True TimeoutError"]


def test_a_fork_from_c_is_refused_once_and_then_recovers(run):
    assert run("""
        import ctypes
        if pid := ctypes.PyDLL(None).fork():
            assert os.waitpid(pid, 0)[1] == 0
        else:
            try:
                works()
            except RuntimeError as error:
                works()
                print(error, flush=True)
            os._exit(0)
    """).endswith("call again\n")


@pytest.mark.parametrize(
    ("module", "use"),
    [
        ("ndops._fuse.tracing.ops", "assert nd.fuse(lambda x: x * 2 + 1)(x)[3] == 7"),
        ("ndops._fuse.lowering.explain", "assert 'pass 1' in nd.fuse(lambda x: x + 1).explain(x)"),
        ("ndops.stats", "assert nd.stats.__all__"),
    ],
)
def test_a_fork_while_another_thread_loads_a_part_of_ndops(run, module, use):
    run(f"""
        import sys
        importing, forking = threading.Event(), threading.Event()
        class Pause:
            def __init__(self, loader):
                self.loader, self.create_module = loader, loader.create_module
            def exec_module(self, module):
                importing.set()
                forking.wait()
                self.loader.exec_module(module)
        class Finder:
            def find_spec(self, name, path, target):
                if name == {module!r}:
                    spec = next(filter(None, (finder.find_spec(name, path) for finder in sys.meta_path[1:])))
                    spec.loader = Pause(spec.loader)
                    return spec
        sys.meta_path.insert(0, Finder())
        os.register_at_fork(before=forking.set)
        def use():
            {use}
        def use_or_die():
            signal.alarm(20)
            use()
        threading.Thread(target=use).start()
        assert importing.wait(60)
        in_child(use_or_die)
    """)
