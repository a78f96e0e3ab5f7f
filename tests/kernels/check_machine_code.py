#!/usr/bin/env python3
"""Reads kernels' machine code for sm_90, for two faults that the emulator cannot show.

usage: check_machine_code.py FATBIN...      with cuobjdump and nvdisasm on the PATH
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

INSTRUCTION = re.compile(r"^\s+/\*([0-9a-f]{4,})\*/\s+(.*?) *;", re.MULTILINE)

# ptxas 13.0 can fuse a clamp with a test of its result, as in `max(min(n, 16), 0) == 16`, into a VIMNMX that
# also writes a predicate. On sm_90 such kernels gave wrong answers. Pass the clamped value through opaque().
FUSED_CLAMP = re.compile(r"VIMNMX\S* R\d+, P[0-6]")

# A launch may start while the previous kernel runs, and that may be the caller's. So no way from the entry
# may lead to global memory without passing the wait. The compiler too can move a load across it.
WAIT = "ACQBULK"
GLOBAL_ACCESS = re.compile(r"(LDG|STG|ATOMG|REDG?|LDGSTS|LD|ST|ATOM|UBLK(CP|RED)|UTMA\w+)\b")

# The load of gpu/device/standby.cuh, whose word an earlier kernel of the same call writes.
STANDBY_LOAD = "LDG.E.STRONG.SYS "

# Each of these says why it may begin early, which it never does as a call's first launch.
BEGIN_EARLY = {"filter_scatter", "transpose", "wide_pass_32", "wide_pass_64"}


def before_the_wait(code: dict[int, str]) -> Iterator[str]:
    """The instructions, without their predicates, that a thread can reach before it has waited."""
    pending, seen = [0], set()
    while pending:
        address = pending.pop()
        if address in seen or address not in code:
            continue
        seen.add(address)
        text = re.sub(r"^@\S+ ", "", code[address])
        yield text
        name = re.split("[. ]", text)[0]
        if name in ("BRA", "CALL") and (target := re.search(r"0x[0-9a-f]+$", text)):
            pending.append(int(target[0], 16))
        if name == "BRX":  # its targets are in a table
            pending.extend(code)
        is_certain = text == code[address] and not re.search(r"\bU?P\d|\.DIV|\.CONV", text)
        if not (is_certain and name in (WAIT, "BRA", "EXIT", "RET")):
            pending.append(address + 16)


def faults(kernel: str, listing: str) -> Iterator[str]:
    code = {int(address, 16): text for address, text in INSTRUCTION.findall(listing)}
    if not any(WAIT in text for text in code.values()):
        yield "has no code for sm_90 that waits for the previous kernel"
    yield from (f"has a fused clamp: {text}" for text in code.values() if FUSED_CLAMP.search(text))
    early = [text for text in before_the_wait(code) if GLOBAL_ACCESS.match(text) and STANDBY_LOAD not in text]
    if early and kernel not in BEGIN_EARLY:
        yield f"touches global memory before it waits for the previous kernel: {'; '.join(early[:3])}"


def main() -> int:
    status = 0
    for fatbin in map(Path, sys.argv[1:]):
        listing = subprocess.check_output(["cuobjdump", "-sass", "-arch", "sm_90", fatbin], text=True)
        for fault in faults(fatbin.stem, listing):
            print(fatbin, fault)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
