"""Archives of named arrays with a JSON header, written atomically and read without pickle."""

import errno
import json
import math
import os
import stat
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

_LOADERS = {
    "checkpoint": "wia_rl.load",
    "sweep": "wia_rl.SweepResult.load",
    "model": "wia_rl.MDP.load",
    "solution": "wia_rl.Solution.load",
}

# An honest table of zeros compresses as well as a hostile one, so a ratio alone cannot judge.
_FREE_BYTES = 128 * 2**20
_MOST_INFLATION = 100


class MissingClassError(ValueError):
    """A file is sound, but names a class that this program lacks."""


def write_archive(path: str | os.PathLike[str], header: dict[str, Any], arrays: Arrays) -> None:
    """Write an `.npz` to exactly this path."""
    with replacing(path) as file:
        np.savez(file, header=json.dumps(header), **arrays)  # type: ignore[arg-type,unused-ignore]


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes this path once it is whole. A kill or a full disk leaves an old one."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    foreign = None
    try:
        mode = _mode_to_keep(target)
        # Created no more open than the old file, in case chmod is refused.
        with open(draft, "xb", opener=partial(os.open, mode=mode or 0o666)) as file:
            try:
                yield file
            except OSError as error:
                # A failure to write names no file, so one that does is the caller's own.
                foreign = error if error.filename else None
                raise
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            # Network shares and FAT drives refuse it.
            with suppress(OSError):
                draft.chmod(mode)
        draft.replace(target)
    except OSError as error:
        if error is foreign:
            raise
        # The original names the draft, of which the user knows nothing.
        named = type(error)(f"cannot save {os.fspath(path)}: {error.strerror or error}")
        named.errno = error.errno
        raise named from None
    finally:
        with suppress(OSError):
            draft.unlink()


def read_archive(path: str | os.PathLike[str]) -> tuple[dict[str, Any], Arrays]:
    """The header and the arrays, or a `ValueError` if the file is damaged or not of this kind."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as entries:
                _check_entries(entries, os.fstat(file.fileno()).st_size)
            file.seek(0)
            with np.load(file, allow_pickle=False) as archive:
                header = dict(json.loads(str(archive["header"])))
                return header, {name: archive[name] for name in archive.files if name != "header"}
        except Exception as error:
            # Damage surfaces from zipfile, zlib, numpy and json, as errors of many kinds.
            raise ValueError(
                f"{os.fspath(path)} is damaged or was not saved by wia_rl ({error})"
            ) from error


@contextmanager
def opened(
    path: str | os.PathLike[str], kind: str, newest: int
) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The header and the arrays of a file of this kind, for a block that finds any damage."""
    header, arrays = read_archive(path)
    source = os.fspath(path)
    checked_version(header, kind, newest, source)
    try:
        yield header, arrays
    except MissingClassError as error:
        raise ValueError(f"{source} {error}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{source} is damaged ({fault})") from error


def narrowed(numbers: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers in the smallest type that holds them."""
    low, high = int(numbers.min(initial=0)), int(numbers.max(initial=0))
    return numbers.astype(np.min_scalar_type(min(low, -high - 1) if low else high))


def checked_array(
    arrays: Arrays, name: str, dtype: type, shape: tuple[int | None, ...], below: int | None = None
) -> NDArray[Any]:
    """An entry as this type, if it has this shape. Whole numbers must be from 0 to `below` - 1."""
    array, kinds = arrays[name], "iu" if below is not None else np.dtype(dtype).kind
    if array.dtype.kind not in kinds:
        raise ValueError(f"{name} must be of the type {np.dtype(dtype)}, not {array.dtype}")
    if array.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    ):
        expected = str(shape).replace("None", "n")
        raise ValueError(f"{name} must have the shape {expected}, not {array.shape}")
    if below is not None and array.size and not 0 <= int(array.min()) <= int(array.max()) < below:
        raise ValueError(f"{name} must be from 0 to {below - 1}")
    # Compiled code takes the byte of a flag to be 0 or 1.
    return array.view(np.uint8) != 0 if kinds == "b" else np.ascontiguousarray(array, dtype)


def checked_version(header: Any, kind: str, newest: int, source: str) -> int:
    """The format version of a file of this kind, or a `ValueError` about `source`."""
    found = str(header.get("format")) if isinstance(header, dict) else None
    if found != f"wia_rl {kind}":
        hints = [
            f": it is a {other}, which {loader} reads"
            for other, loader in _LOADERS.items()
            if found == f"wia_rl {other}"
        ]
        raise ValueError(f"{source} is not a wia_rl {kind}{''.join(hints)}")
    version = header.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"{source} is damaged: there is no format version {version!a}")
    if version > newest:
        raise ValueError(
            f"{source} has format version {version}, and this release reads none above {newest}. "
            "Upgrade wia_rl"
        )
    return version


def is_read_only(path: Path) -> bool:
    """Whether a file must not be replaced. A rename would not ask, and root may write anything."""
    return path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))


def _mode_to_keep(target: Path) -> int | None:
    """The permissions of the file about to be replaced, if there is one and it may be."""
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, f"there is no folder {target.parent}")
    if not target.exists():
        return None
    if not target.is_file():
        raise OSError("it is not a regular file")
    if is_read_only(target):
        raise OSError(errno.EACCES, "it is read-only; make it writable or choose another path")
    return stat.S_IMODE(target.stat().st_mode)


def _check_entries(entries: zipfile.ZipFile, file_size: int) -> None:
    """numpy allocates whatever an entry declares, and can stop reading before its checksum."""
    unpacked = sum(entry.file_size for entry in entries.infolist())
    if unpacked > _FREE_BYTES + _MOST_INFLATION * file_size:
        raise ValueError(
            f"its {file_size:,} bytes would unpack to {unpacked:,}; if you compressed it yourself, "
            "store it uncompressed again with numpy.savez"
        )
    if name := entries.testzip():
        raise ValueError(f"{name} fails its checksum")
    for entry in entries.infolist():
        with entries.open(entry) as stream:
            if np.lib.format.read_magic(stream) == (1, 0):
                shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
            else:
                shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
        if math.prod(shape) * max(dtype.itemsize, 1) > entry.file_size:
            raise ValueError(
                f"{entry.filename} declares the shape {shape}, but has {entry.file_size:,} bytes"
            )
