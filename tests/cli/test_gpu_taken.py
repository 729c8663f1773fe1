"""Another program takes the GPU's memory. Nothing else can use the GPU meanwhile."""

import ctypes
import subprocess

import pytest

MIB = 1 << 20


class Hog:
    def __init__(self):
        self.cuda = ctypes.CDLL("libcuda.so.1")
        self.context = ctypes.c_void_p()
        self.held = []
        assert self.cuda.cuInit(0) == 0
        assert self.cuda.cuDevicePrimaryCtxRetain(ctypes.byref(self.context), 0) == 0
        assert self.cuda.cuCtxSetCurrent(self.context) == 0

    def free_bytes(self):
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        assert self.cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
        return free.value

    def take_all(self):
        size, address = self.free_bytes(), ctypes.c_uint64()
        while size > MIB:
            if self.cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size)) == 0:
                self.held.append(address.value)
            size //= 2

    def give_back(self):
        while self.held:
            self.cuda.cuMemFree_v2(ctypes.c_uint64(self.held.pop()))


@pytest.mark.usefixtures("gpu")
def test_auto_goes_on_alone(twinfold, build, tmp_path):
    table, output = tmp_path / "table.csv", tmp_path / "out.csv"
    subprocess.check_call([build / "bench/twinfold_generate", "table", "1e9", table])
    flags = ["group", table, "--by", "id3,id6", "--sum", "v3", "--top", 1000]
    expected = twinfold(*flags, "--device", "cpu")
    hog, were_both_used = Hog(), False
    # While it starts, while it maps its first batch, and once it holds groups.
    for used in (100 * MIB, 1000 * MIB, 2000 * MIB):
        before = hog.free_bytes()
        line = twinfold.line(*flags, "--threads", 2, "--stats", "-o", output)
        with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as run:
            while run.poll() is None:
                if hog.held or before - hog.free_bytes() > used:
                    hog.take_all()
            hog.give_back()
            told = run.stderr.read()
        assert (run.returncode, output.read_bytes()) == (0, expected), told
        on_gpu = [row.split()[4] for row in told.splitlines() if row.split()[:2] == ["map", "gpu"]]
        were_both_used |= "went on alone" in told and on_gpu not in ([], ["0"])
    assert were_both_used
