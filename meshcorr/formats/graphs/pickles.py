"""Pickles of arrays, lists and dictionaries, read without running code, in time and memory that go with their size."""

import io
import pickle
import pickletools
import warnings
from itertools import pairwise
from typing import Any

import numpy as np

_NUMBER_TYPES = ("b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8")
_MOST_TUPLES = 1000  # an array has five
_FRAME_BYTES = 9
_TEXTS = (pickletools.pyunicode, pickletools.pybytes, pickletools.pybytes_or_str)


class Stored:
    """Stands in for every class that a file names, so that its contents reach no code of numpy's."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments
        self.entries: dict[Any, Any] = {}

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.entries[key] = value

    def array(self) -> Any:
        _, shape, stored_type, is_fortran, data = self.state
        if stored_type.arguments[0] not in _NUMBER_TYPES:
            raise ValueError("expected numbers: integers, or floats of 32 or 64 bits")
        dtype = np.dtype(stored_type.arguments[0]).newbyteorder(stored_type.state[1])
        data = data.arguments[0] if isinstance(data, Stored) else data
        values = np.frombuffer(data.encode("latin-1") if isinstance(data, str) else data, dtype)
        return values.astype(dtype.newbyteorder("=")).reshape(shape, order="F" if is_fortran else "C")


def unpickled(data: bytes) -> Any:
    with warnings.catch_warnings(action="error"):  # of a bad escape in a string
        data = _checked(data)
    return _Unpickler(io.BytesIO(data), encoding="latin-1").load()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Nothing is imported, whatever the file names."""
        match module.partition(".")[0], name:
            case (
                ("numpy", "_reconstruct" | "ndarray" | "dtype")
                | ("scipy", "csr_matrix" | "csr_array")
                | ("collections", "defaultdict")
                | ("builtins" | "__builtin__", "list")
                | ("_codecs", "encode")  # how Python 3 writes bytes for Python 2 to read
            ):
                return Stored
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only arrays, lists and dictionaries are read")


def _checked(data: bytes) -> bytes:
    """Refuse what would make the unpickler hang, crash or fill the memory.

    Frames are taken out, as one that ends inside an opcode makes the unpickler read others than were checked.
    """
    frames = [-_FRAME_BYTES]
    is_reusable: dict[Any, bool] = {}  # by memo number
    made, tuples = pickletools.opcodes[0], 0
    for opcode, argument, place in pickletools.genops(data):
        match opcode.name:
            # The unpickler sets aside memory for any length or memo number that it is told.
            case "PUT" | "LONG_BINPUT" | "FRAME" if int(argument or 0) > len(data):
                raise ValueError("it declares more than it holds")
            case "FRAME":
                frames.append(place or 0)
                continue
            case "PUT" | "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                is_reusable[len(is_reusable) if argument is None else argument] = _is_opaque(made)
            # A tuple that holds another twice, sixty times over, takes for ever to hash or to print.
            case "GET" | "BINGET" | "LONG_BINGET" | "DUP" if not is_reusable.get(argument):
                raise ValueError("it uses one list, tuple or dictionary in several places")
            # Hashing recurses without a limit.
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3" if (tuples := tuples + 1) > _MOST_TUPLES:
                raise ValueError(f"it has more than {_MOST_TUPLES} tuples; expected lists")
            # Any number of these can have one hash, which makes a dictionary of them take quadratic time.
            case "INT" | "LONG" | "LONG1" | "LONG4" if int(argument or 0).bit_length() > 64:
                raise ValueError("it has an integer of more than 64 bits")
        made = opcode
    return b"".join(data[start + _FRAME_BYTES : end] for start, end in pairwise([*frames, len(data)]))


def _is_opaque(opcode: pickletools.OpcodeInfo) -> bool:
    """Whether it makes text, `Stored` or an instance of that: nothing that hashing or copying looks into."""
    is_text = any(result in _TEXTS for result in opcode.stack_after)
    return is_text or opcode.name in ("GLOBAL", "STACK_GLOBAL", "REDUCE")
