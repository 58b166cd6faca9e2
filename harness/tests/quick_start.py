"""Shortens OVMF's start, which costs more than most tests' jobs and comes hundreds of times a run.

OVMF begins by unpacking its two volumes with LZMA, which is slow under emulation. So they are
unpacked once on the host, and QEMU loads them to where OVMF would have put them. The stream in the
flash is replaced by an empty one, which OVMF's decoder accepts. In the unpacked volumes, the
drivers for devices that the machine lacks are marked as deleted. No code is changed.

This holds within pytest's own process and in forked.py. scripts/pmuboot itself, the campaigns and
the tests in firmware/ and witness/ start OVMF as Debian ships it.
"""

import lzma
import os
import re
import struct
from functools import cache
from pathlib import Path
from uuid import UUID

from harness.tests.once import FOLDER_VARIABLE, once
from pmuboot.machine import OVMF, Machine

# Debian 12's. Other builds have other layouts, and are left alone.
CODE = OVMF / "OVMF_CODE.fd"

# edk2's DecompressMemFvs() unpacks to 1 MiB above PcdOvmfDxeMemFvBase of OvmfPkgX64.fdf.
UNPACKED_ADDRESS = 0xa00000
LZMA_SECTION = UUID("ee4e5898-3914-4259-9d6e-dc7bd79403cf").bytes_le
# The section's GUID, offset and attributes come before the LZMA header.
SECTION_BYTES, LZMA_HEADER_BYTES = 20, 13

# Without a TPM, plain QEMU reads zeros there, and Tcg2ConfigPei waits 1.5 s for an answer.
UNUSED = re.compile(r"Tcg.*|Tls.*|Http.*|IScsiDxe|(Snp|VlanConfig|Mnp|Arp|Tcp|Dns|UefiPxeBc)Dxe"
                    r"|(Dhcp|Ip|Udp|Mtftp)[46]Dxe|SecureBootConfigDxe")

# From the volume and file formats of the UEFI Platform Initialization specification, volume 3.
VOLUME = re.compile(rb"_FVH")
VOLUME_HEADER = struct.Struct("<32xQ8xH")  # the lengths of the volume and of this header
VOLUME_SIGNATURE_OFFSET = 40
FILE_SIZE, FILE_STATE, FILE_DELETED = slice(20, 23), 23, 0x10  # a state's bit is set by clearing it
ERASED = 0xff
NAME_SECTION = re.compile(rb"\0\0\x15((?:\w\0)+)\0\0")

usual_command = Machine.command


def files(volumes):
    """A view of each file in them."""
    end = 0
    while found := VOLUME.search(volumes, end):
        start = found.start() - VOLUME_SIGNATURE_OFFSET
        length, offset = VOLUME_HEADER.unpack_from(volumes, start)
        end = start + length
        volume = memoryview(volumes)[start:end]
        while offset < length and volume[offset + FILE_STATE] != ERASED:
            size = int.from_bytes(volume[offset:][FILE_SIZE], "little")
            yield volume[offset:offset + size]
            offset += size + -size % 8


def loader(name, data, address):
    path = Path(os.environ[FOLDER_VARIABLE], name)
    path.write_bytes(data)
    return ["-device", f"loader,force-raw=on,addr={address:#x},file={path}"]


def make_loaders():
    flash = CODE.read_bytes()
    header = flash.index(LZMA_SECTION) + SECTION_BYTES
    volumes = bytearray(lzma.LZMADecompressor(lzma.FORMAT_ALONE).decompress(flash[header:]))
    for file in files(volumes):
        if any(UNUSED.fullmatch(name.decode("utf-16-le")) for name in NAME_SECTION.findall(file)):
            file[FILE_STATE] &= ~FILE_DELETED
    empty = lzma.compress(b"", lzma.FORMAT_ALONE, preset=0)[LZMA_HEADER_BYTES:]
    return [*loader("ovmf-volumes", volumes, UNPACKED_ADDRESS),
            *loader("ovmf-stream", empty, (1 << 32) - len(flash) + header + LZMA_HEADER_BYTES)]


@cache
def loaders():
    return once("OVMF's loaders", make_loaders)


def command(machine, *arguments, **options):
    """Stands for Machine.command. A machine with other firmware or with a network is left alone."""
    words = usual_command(machine, *arguments, **options)
    if "-netdev" in words or not any(word.endswith(f"file={CODE}") for word in words):
        return words
    return [*words, *loaders()]
