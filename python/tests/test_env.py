"""Each setting has an effect, and the description is true."""

import ctypes.util
import gc
import json
import os
import pickle
import platform
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import threadpoolctl
from tables import TABLES

import ndops as nd

LARGE = np.linspace(-1, 1, 1 << 21, dtype=np.float32)


@pytest.fixture
def threads_of(env, capfd):
    """Runs a call, and returns the workers that its verbose line reports."""

    def observe(function, *arguments, **keywords):
        env.verbose = True
        function(*arguments, **keywords)
        env.verbose = False
        return max(map(int, re.findall(r"threads=(\d+)", capfd.readouterr().err)))

    env.max_threads = 4
    return observe


def test_thread_limits(env, threads_of):
    assert threads_of(nd.exp, LARGE) == 4
    env.max_master_threads = 3
    assert threads_of(nd.exp, LARGE) == 3
    env.max_threads = 2
    assert threads_of(nd.exp, LARGE) == 2
    assert nd.get_environment().omp_threads == 2


def test_thresholds(env, threads_of):
    rows = LARGE.reshape(512, -1)
    assert threads_of(nd.sum, rows, axis=1) == 4
    env.tad_threshold = 256
    assert threads_of(nd.sum, rows, axis=1) == 2
    env.elementwise_threshold = 1 << 40
    assert threads_of(nd.exp, LARGE) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda x: nd.broadcast(nd.add, x, x[0], 1),
        lambda x: nd.scalar_along(nd.add, x, x[:, 0], 1),
        lambda x: nd.cumsum(x, axis=1),
        lambda x: nd.softmax(x, axis=1),
        lambda x: nd.top_k(x, 3),
    ],
)
def test_tad_threshold_limits_every_op_on_tads(env, threads_of, call):
    rows = LARGE.reshape(512, -1)
    for env.tad_threshold, workers in [(1, 4), (256, 2), (1000, 1)]:
        assert threads_of(call, rows) == workers
    assert threads_of(call, LARGE[None]) == 4
    with nd.threads(3):
        assert threads_of(call, rows) == 3


def test_threads_overrides_nests_and_binds_one_thread(env, threads_of):
    env.max_threads, env.elementwise_threshold = 1, 1 << 40
    elsewhere = []
    with nd.threads(5):
        with pytest.raises(KeyError), nd.threads(2):
            assert threads_of(nd.exp, LARGE) == 2
            raise KeyError
        assert threads_of(nd.exp, LARGE) == 5
        other = threading.Thread(target=lambda: elsewhere.append(threads_of(nd.exp, LARGE)))
        other.start()
        other.join()
    assert elsewhere == [1]
    assert threads_of(nd.exp, LARGE) == 1
    for bad in (0, -1, 1025):
        with pytest.raises(ValueError, match="from 1 to 1024"), nd.threads(bad):
            pass


def test_threadpoolctl_lists_and_limits(env, threads_of):
    (listed,) = [pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "ndops"]
    assert (listed["num_threads"], listed["version"]) == (4, nd.__version__)
    with threadpoolctl.threadpool_limits(1):
        assert threads_of(nd.exp, LARGE) == 1
    assert env.max_threads == 4


def test_verbose_names_op_shape_dtype_and_table(env, isa, capfd):
    x = np.ones((37, 11), np.float32)
    nd.exp(x)
    assert capfd.readouterr().err == ""
    env.verbose = True
    nd.exp(x)
    (line,) = capfd.readouterr().err.splitlines()
    assert re.fullmatch(rf"ndops: exp .*float32.*37.*11.* kernel=.+ isa={isa} threads=1 time=\S+", line)


def test_debug_changes_no_result(env):
    x = LARGE.reshape(1024, -1)[:, ::3]
    plain = nd.var(x, axis=0)
    assert not env.debug_and_verbose
    env.debug = True
    np.testing.assert_array_equal(nd.var(x, axis=0), plain)
    assert not env.debug_and_verbose
    env.verbose = True
    assert env.debug_and_verbose


def test_profile(env):
    env.reset_profile()
    nd.exp(LARGE)
    assert env.profile() == {}
    env.profiling = True
    for _ in range(3):
        nd.exp(LARGE)
    nd.sum(LARGE)
    profile = pickle.loads(pickle.dumps(env.profile()))
    assert (profile["exp"].calls, profile["exp"].nbytes) == (3, 3 * 2 * LARGE.nbytes)
    assert profile["sum"].calls == 1 and profile["sum"].gb_per_second > 0
    assert str(profile).split()[:5] == ["op", "calls", "time", "(ms)", "GB/s"]
    assert re.search(r"^exp +3 +[\d.]+ +[\d.]+$", str(profile), re.MULTILINE)


@pytest.mark.parametrize(
    "name, value, error, message",
    [
        ("max_threads", 0, ValueError, "from 1 to 1024, not 0"),
        ("max_threads", 2**64 + 2, ValueError, "64-bit"),
        ("max_master_threads", 2.5, TypeError, "integer"),
        ("tad_threshold", -1, ValueError, "from 1 to"),
        ("verbose", "false", ValueError, "True or False"),
        ("isa", "sse", ValueError, "portable, avx2"),
        ("blas", 1, ValueError, "native, gonum"),
        ("max_primary_memory", "1G", TypeError, "integer"),
    ],
)
def test_a_bad_value_leaves_the_old_one(env, name, value, error, message):
    before = env.settings()
    with pytest.raises(error, match=f"{name} .*{message}"):
        setattr(env, name, value)
    assert env.settings() == before


def test_a_table_of_another_architecture_is_refused(env):
    assert TABLES[0] == "portable" and ("neon" in TABLES) == (platform.machine() == "aarch64")
    with pytest.raises(ValueError, match="isa"):
        env.isa = "avx2" if "neon" in TABLES else "neon"


def test_names(env):
    with pytest.raises(AttributeError, match="max_thread"):
        env.max_thread = 2
    env.isa = " Portable "
    assert nd.get_environment().isa == "portable"
    assert pickle.loads(pickle.dumps(env)) is env
    for call in (lambda: env.set_group_limit(1, 5), lambda: env.device_counter(1), lambda: env.device_counter(2**32)):
        with pytest.raises(ValueError, match="group|device"):
            call()


def test_settings_can_change_while_ops_run(env):
    x = LARGE[: 1 << 18].reshape(256, -1)
    expected, results = nd.sum(x, axis=0), []
    callers = [threading.Thread(target=lambda: results.extend(nd.sum(x, axis=0) for _ in range(60))) for _ in range(4)]
    for caller in callers:
        caller.start()
    turn = 0
    while any(caller.is_alive() for caller in callers):
        turn += 1
        env.max_threads, env.elementwise_threshold = 1 + turn % 5, 10 ** (turn % 7)
        env.debug, env.profiling = turn % 2, turn % 3 == 0
    np.testing.assert_array_equal(results, [expected] * 240)


LIMITS = {
    "max_primary_memory": lambda n: setattr(nd.env, "max_primary_memory", n),
    "max_device_memory": lambda n: setattr(nd.env, "max_device_memory", n),
    "host_group_limit": lambda n: nd.env.set_group_limit(0, n),
    "cpu_device_limit": lambda n: nd.env.set_device_limit(0, n),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_refuses_buffers_and_scratch(env, name):
    held = nd.empty(1000, np.uint8)
    used = env.device_counter(0)
    LIMITS[name](used + 10)
    with pytest.raises(MemoryError, match=f"{name} is {used + 10} bytes: {used} are in use, and 11 more"):
        nd.empty(11, np.uint8)
    x, out = LARGE.reshape(1024, -1)[:, ::2], np.full(1024, 7, np.float32)
    with pytest.raises(MemoryError, match=name):
        nd.var(x, axis=0, out=out)
    assert (out == 7).all()
    assert nd.empty(10, np.uint8).size == 10
    LIMITS[name](-1)
    np.testing.assert_allclose(nd.var(x, axis=0, out=out), x.var(axis=0, dtype=np.float64), rtol=2e-7)
    assert env.device_counter(0) == used >= held.nbytes


def test_a_map_that_copies_no_block_needs_next_to_no_scratch(env):
    x, column = np.zeros((2000, 1000)), np.arange(2000.0)[:, None]
    env.set_group_limit(0, env.group_counter(0) + 64 * 1024)
    with nd.threads(2):
        nd.add(x, column, out=x)
    assert (x == column).all()


def test_accelerator_limits_do_not_bind_the_cpu(env):
    env.max_special_memory = 1
    env.set_group_limit(10, 2)
    env.set_device_limit(0, 1 << 40)
    assert nd.empty(100).nbytes == 800
    assert [env.get_group_limit(10), env.group_counter(10), env.get_device_limit(0)] == [2, 0, 1 << 40]


def test_empty_is_aligned_and_counted_until_its_last_view_goes(env):
    gc.collect()
    before = env.device_counter(0)
    a = nd.empty((3, 5), np.float32, order="F")
    a[...] = 2
    assert a.ctypes.data % 64 == 0 and a.flags.f_contiguous and type(a) is np.ndarray
    view = a[1]
    del a
    assert env.device_counter(0) == env.group_counter(0) == before + 60
    assert pickle.loads(pickle.dumps(view)).tolist() == [2] * 5
    del view
    assert env.device_counter(0) == before
    assert (nd.empty((0, 3)).shape, nd.empty(()).shape, nd.empty(4).dtype) == ((0, 3), (), np.float64)


@pytest.mark.parametrize(
    "shape, dtype, error",
    [(-1, "f4", ValueError), ((2**62, 2**62), "f4", ValueError), (2**50, "f4", MemoryError), (3, object, TypeError)],
)
def test_empty_refuses(shape, dtype, error):
    with pytest.raises(error):
        nd.empty(shape, dtype)


def test_leaks_list_size_and_site(env):
    unseen = nd.empty(3)
    env.detect_leaks = True
    seen, line = [nd.empty(n + 1, np.uint8) for n in range(40)], sys._getframe().f_lineno
    assert env.leaks() == [(a.ctypes.data, a.nbytes, f"{__file__}:{line}") for a in seen]
    del seen, unseen
    assert env.leaks() == []


def test_leaks_are_reported_at_exit(run_python):
    code = "import ndops as nd\nkept = nd.empty(5)\nnd.empty(9)"
    assert run_python(code, NDOPS_DETECT_LEAKS="On").stderr == "ndops: left at exit: 40 bytes allocated at <string>:2\n"
    assert run_python(code).stderr == ""


def test_description():
    found = nd.get_environment()
    assert 0 < found.free_ram <= found.ram <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert 1 <= found.num_cores <= len(os.sched_getaffinity(0))
    assert (found.os, found.is_cpu, found.blas_vendor) == ("Linux", True, "native")
    assert f"{found.blas_major}.{found.blas_minor}.{found.blas_patch}" == nd.__version__
    assert found.cpu_model in Path("/proc/cpuinfo").read_text() or (found.cpu_model, TABLES[-1]) == ("arm64", "neon")
    assert pickle.loads(pickle.dumps(found)) == found
    assert json.loads(found.to_json())["ram"] == found.ram


def test_info_command(run_python):
    def info(*arguments, **variables):
        code = f"import runpy, sys; sys.argv[1:] = {['info', *arguments]}; runpy.run_module('ndops', None, '__main__')"
        done = run_python(code, **variables)
        assert done.stderr == ""
        return done.stdout

    report = json.loads(info("--json", NDOPS_NUM_THREADS="3"))
    assert report["settings"]["max_threads"] == report["information"]["omp.threads"] == 3
    assert report["information"]["memoryBandwidth"] > 0
    assert set(report["information"]) == {
        *("backend", "os", "cores", "memory.free", "memory.available", "omp.threads", "blas.threads"),
        *("blas.vendor", "memoryBandwidth", "cuda.availableDevices", "cuda.devicesInformation"),
    }
    if not ctypes.util.find_library("nvidia-ml"):
        assert report["environment"]["num_gpus"] == 0
    assert re.search(r"memoryBandwidth +0\n(.|\n)*max_primary_memory +1000\n", info(NDOPS_MAX_PRIMARY_MEMORY="1000"))


@pytest.mark.parametrize("init_status", [0, 9])
def test_gpus_come_from_nvml_at_first_need(run_python, tmp_path, init_status):
    source = Path(__file__).with_name("c") / "nvml.c"
    driver = tmp_path / "libnvidia-ml.so.1"
    subprocess.run(["cc", "-shared", "-fPIC", f"-DINIT_STATUS={init_status}", source, "-o", driver], check=True)
    code = """
        import json, ndops as nd
        assert "libnvidia-ml" not in open("/proc/self/maps").read()
        print(json.dumps([nd.get_environment().gpu_ram, nd.get_environment_information()["cuda.devicesInformation"]]))
    """
    done = run_python(code, LD_LIBRARY_PATH=str(tmp_path), NDOPS_MAX_PRIMARY_MEMORY="1")
    keys = ["cuda.deviceName", "cuda.freeMemory", "cuda.totalMemory", "cuda.deviceMajor", "cuda.deviceMinor"]
    rows = [["Stand-in A", 70 << 30, 80 << 30, 9, 0], ["Stand-in C", 0, 0, 8, 6]] if init_status == 0 else []
    assert json.loads(done.stdout) == [[row[2] for row in rows], [dict(zip(keys, row, strict=True)) for row in rows]]
    assert done.stderr == ""


def test_info_ends_quietly_when_its_reader_has_gone(run_python):
    code = """
        import os, runpy, sys
        reader, writer = os.pipe()
        os.dup2(writer, 1)
        os.close(reader)
        sys.argv[1:] = ["info"]
        runpy.run_module("ndops", None, "__main__")
    """
    assert run_python(code, status=-signal.SIGPIPE).stderr == ""
