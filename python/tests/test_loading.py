"""What the import reads, refuses and leaves alone."""

import shutil
import subprocess

import pytest

import ndops as nd


def test_variables_set_in_os_environ_count_and_the_logger_reports(run_python):
    done = run_python("""
        import logging, os
        logging.basicConfig(level=logging.INFO)
        os.environ.update(OMP_NUM_THREADS=" 5,2", NDOPS_NUM_THREADS="", NDOPS_ISA="PORTABLE", NDOPS_TAD_THRESHOLD="9")
        import ndops as nd
        print(nd.env.max_threads, nd.env.isa, nd.env.tad_threshold)
    """)
    assert done.stdout == "5 portable 9\n"
    assert done.stderr == f"INFO:ndops:loaded {nd.get_library()}, using 5 threads\n"


def test_nonsense_warns_once_and_the_default_follows_the_affinity_mask(run_python):
    code = """
        import os, warnings
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        with warnings.catch_warnings(record=True) as caught:
            import ndops as nd
            nd.sum([1.0])
        print(nd.env.max_threads, nd.get_environment().num_cores, *[w.message for w in caught])
    """
    done = run_python(code, NDOPS_NUM_THREADS="many")
    message = 'NDOPS_NUM_THREADS is ignored: max_threads must be an integer from 1 to 1024, not "many"'
    assert (done.stdout, done.stderr) == (f"1 1 {message}\n", "")


def test_another_file_can_be_named(run_python, tmp_path):
    other = shutil.copy(nd.get_library(), tmp_path / "Other build.so")
    code = """
        import ndops as nd, threadpoolctl
        print(nd.get_library(), nd.sum([1.0, 2.0]), "ndops" in [p["user_api"] for p in threadpoolctl.threadpool_info()])
    """
    assert run_python(code, NDOPS_LIBRARY=str(other)).stdout == f"{other} 3.0 True\n"


@pytest.mark.parametrize("cause", ["No such file", "invalid ELF header", "undefined symbol"])
def test_a_failed_load_names_file_cause_and_remedy(run_python, tmp_path, cause):
    file = tmp_path / "wrong.so"
    if cause == "invalid ELF header":
        file.write_text("text " * 100)
    elif cause == "undefined symbol":
        subprocess.run(["cc", "-shared", "-xc", "-", "-o", file], input=b"int unrelated;", check=True)
    message = run_python("import ndops", status=1, NDOPS_LIBRARY=str(file)).stderr.splitlines()[-1]
    assert message.startswith(f"ImportError: cannot load {file}: ")
    assert cause in message and "Point NDOPS_LIBRARY" in message


def test_a_python_without_glibc_is_refused(run_python):
    code = """
        import errno, os
        def confstr_of_musl(name):
            raise OSError(errno.EINVAL, "Invalid argument")
        os.confstr = confstr_of_musl
        import ndops
    """
    message = run_python(code, status=1).stderr.splitlines()[-1]
    assert message.startswith("ImportError: cannot load") and "needs glibc" in message


@pytest.mark.parametrize("limit, loads", [("512MiB", True), ("off", True), ("512MB", False), ("9000000TiB", False)])
def test_gomemlimit(run_python, limit, loads):
    done = run_python("import ndops", status=0 if loads else 1, GOMEMLIMIT=limit)
    assert loads or f"ImportError: cannot load {nd.get_library()}: GOMEMLIMIT='{limit}'" in done.stderr


LIMIT_ADDRESS_SPACE = """
        import os, resource, numpy as np
        def allow(megabytes):
            mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (mapped + (megabytes << 20), resource.RLIM_INFINITY))
"""


def test_ulimit_v_gives_import_error_until_there_is_room(run_python):
    code = """
        for megabytes in range(100, 200_000, 50):
            allow(megabytes)
            try:
                import ndops as nd
            except ImportError as error:
                assert "ulimit -v" in str(error), error
            else:
                break
        print(megabytes > 100, nd.sum(np.ones(1 << 20)))
    """
    assert run_python(LIMIT_ADDRESS_SPACE + code).stdout == "True 1048576.0\n"


def test_a_full_address_space_gives_memory_error(run_python):
    code = """
        import ndops as nd
        x = np.ones(1 << 24, np.float32)
        nd.sum(x)
        allow(16)
        for call in (lambda: nd.empty(1 << 24), lambda: nd.add(x[1:], x[:0:-1], out=x[:-1])):
            try:
                call()
            except MemoryError:
                print(int(nd.sum(x)))
    """
    assert run_python(LIMIT_ADDRESS_SPACE + code).stdout.split() == ["16777216"] * 2


def test_the_load_leaves_the_file_limit_and_sigpipe_alone(run_python):
    run_python("""
        import resource, signal
        def ignored_and_caught():
            masks = dict(line.split() for line in open("/proc/self/status") if line.startswith(("SigIgn", "SigCgt")))
            return [int(mask, 16) >> (signal.SIGPIPE - 1) & 1 for mask in masks.values()]
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 900))
        import ndops
        assert resource.getrlimit(resource.RLIMIT_NOFILE) == (200, 900)
        assert ignored_and_caught() == [1, 0]
    """)


def test_submodules_are_listed_but_load_at_first_use(run_python):
    run_python("""
        import sys, ndops as nd
        assert {"random", "aggregate", "word2vec", "stats"} <= set(dir(nd))
        assert not {"ndops.random", "ndops.word2vec", "scipy"} & set(sys.modules)
        assert nd.word2vec is sys.modules["ndops.word2vec"]
        assert not hasattr(nd, "no_such_name")
    """)
