"""A process with little room, or with a source that never opens, is not lost."""

import pytest


@pytest.mark.parametrize("mebibytes", [40, 250, 700])
def test_a_limit_on_addresses_gives_a_result(fresh_python, mebibytes):
    code = f"""
        import resource, twinfold
        open("keys.csv", "w").write("k\\n" + "".join(f"{{k}}\\n" for k in range(1_000_000)))
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + ({mebibytes} << 20),) * 2)
        twinfold.group("keys.csv", by="k", threads=64, device="cpu", output="out.csv")
        print(sum(1 for _ in open("out.csv")))
    """
    assert fresh_python(code) == "1000001\n"


def test_ctrl_c_ends_the_wait_for_a_writer(fresh_python):
    code = """
        import os, signal, twinfold
        os.mkfifo("pipe")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try:
            twinfold.group("pipe", device="cpu")
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert fresh_python(code) == "interrupted\n"
