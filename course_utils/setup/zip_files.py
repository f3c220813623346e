"""Unpacks the zip files that learners hand in, within limits."""

import lzma
import stat
import tempfile
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from course_utils.files.writing import EARLIER
from course_utils.language import say

MB = 1_000_000
LARGEST_ZIP = 500 * MB  # unpacked
LARGEST_TOTAL = 4000 * MB  # of all the zips of one command
BYTES_OF_A_NAME = 4096  # an empty file or folder takes room too
HAS_UTF_8_NAME = 0x800  # a flag of the zip format
HAS_PASSWORD = 0x1
MADE_ON_UNIX = 3
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError)


class RefusedZip(Exception):
    """Its text is a sentence for the teacher."""


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name is one that programs leave beside a learner's work."""
    made_by_programs = ("__MACOSX", "__pycache__", "site-packages", EARLIER)
    return name.startswith(".") or name in made_by_programs


class Unpacker:
    """Gives each zip a new folder in `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.bytes_left = LARGEST_TOTAL

    def unpack(self, path: Path) -> Path:
        try:
            with zipfile.ZipFile(path) as archive:
                members = _members_of(archive)
                self._reserve_room(members)
                folder = Path(tempfile.mkdtemp(dir=self.scratch))
                for member in members:
                    if (folder / member.filename).is_file():
                        raise RefusedZip(say("The zip has {name} twice.", name=member.filename))
                    archive.extract(member, folder)  # it reads no more than `file_size` bytes
        except (*DAMAGE, OSError) as error:
            raise RefusedZip(say("The zip cannot be unpacked ({error}).", error=error)) from error
        return folder

    def _reserve_room(self, members: list[zipfile.ZipInfo]) -> None:
        n_names = sum(len(Path(member.filename).parts) for member in members)
        size = sum(member.file_size for member in members) + n_names * BYTES_OF_A_NAME
        if size > LARGEST_ZIP:
            raise RefusedZip(
                say(
                    "The zip is too large: it unpacks to {size:,} MB, and the limit is "
                    "{limit:,} MB. It needs only the folder my_transformer.",
                    size=-(-size // MB),
                    limit=LARGEST_ZIP // MB,
                )
            )
        if size > self.bytes_left:
            raise RefusedZip(
                say(
                    "The zips together unpack to more than {limit:,} MB. Mark fewer at a time.",
                    limit=LARGEST_TOTAL // MB,
                )
            )
        self.bytes_left -= size


def _members_of(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Those to unpack, under the names that their maker saw."""
    members = []
    for member in archive.infolist():
        name = _name_of(member)
        path = PureWindowsPath(name)  # it reads both kinds of slash, and a drive's letter
        is_wanted = path.parts and not any(map(is_clutter, path.parts))
        is_link = stat.S_ISLNK(member.external_attr >> 16)
        if path.anchor or ".." in path.parts or (is_wanted and is_link):
            raise RefusedZip(say("The zip points outside its folder, in {name}.", name=name))
        if member.flag_bits & HAS_PASSWORD:
            raise RefusedZip(say("The zip has a password."))
        if is_wanted:
            member.filename = name.replace("\\", "/")
            members.append(member)
    return members


def _name_of(member: zipfile.ZipInfo) -> str:
    """A zip says which system made it. Korean Windows writes names in its own code page."""
    if member.flag_bits & HAS_UTF_8_NAME:
        return member.orig_filename
    encoding = "utf-8" if member.create_system == MADE_ON_UNIX else "cp949"
    return member.orig_filename.encode("cp437").decode(encoding, errors="replace")
