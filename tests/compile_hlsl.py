"""Compile the HLSL that the shader tests leave with Microsoft's DXC: compile_hlsl.py LIBRARY FOLDER

Files are named SHADER.ENTRY_POINT.PROFILE.hlsl. The one named "faulty" must be rejected, and no other.
LIBRARY is a Linux build of DXC 1.7, which has only a COM interface.
"""

import ctypes
import sys
import uuid
from ctypes import POINTER, byref, c_int32, c_size_t, c_uint32, c_void_p, c_wchar_p
from pathlib import Path

# The class and interface ids of dxcapi.h.
LIBRARY = ("6245d6af-66e0-48fd-80b4-4d271796748c", "e5204dc7-d18c-4c3c-bdfb-851673980fe7")
COMPILER = ("73e22d93-e6ce-47f3-b5bf-f0664f39c1b0", "8c210bf3-011f-4422-8d70-6f9acb8db617")
# IUnknown's three methods come first in each table, and in this build two destructors.
FIRST_METHOD = 5
UTF_8 = 65001
# The language version and the strictness are wgpu's.
FLAGS = ["-HV", "2018", "-no-warnings", "-Ges"]


def call(instance: c_void_p, method: int, *arguments: object, returns: type = c_int32) -> int:
    table = ctypes.cast(instance, POINTER(POINTER(c_void_p))).contents
    return ctypes.CFUNCTYPE(returns)(table[FIRST_METHOD + method])(instance, *arguments)


def create(dxc: ctypes.CDLL, ids: tuple[str, str]) -> c_void_p:
    instance = c_void_p()
    assert dxc.DxcCreateInstance(*(uuid.UUID(own).bytes_le for own in ids), byref(instance)) == 0
    return instance


def errors_in(dxc: ctypes.CDLL, path: Path) -> str | None:
    _, entry_point, profile, _ = path.name.split(".")
    text = path.read_bytes()
    source, result, errors, status = c_void_p(), c_void_p(), c_void_p(), c_int32()
    # IDxcLibrary::CreateBlobWithEncodingOnHeapCopy, then IDxcCompiler::Compile.
    assert call(create(dxc, LIBRARY), 4, text, c_uint32(len(text)), c_uint32(UTF_8), byref(source)) == 0
    names = [c_wchar_p(name) for name in (path.name, entry_point, profile)]
    flags = [(c_wchar_p * len(FLAGS))(*FLAGS), c_uint32(len(FLAGS))]
    assert call(create(dxc, COMPILER), 0, source, *names, *flags, None, c_uint32(0), None, byref(result)) == 0
    # IDxcOperationResult::GetStatus and GetErrorBuffer, then IDxcBlob::GetBufferPointer and GetBufferSize.
    assert call(result, 0, byref(status)) == 0
    if status.value == 0:
        return None
    assert call(result, 2, byref(errors)) == 0
    return ctypes.string_at(call(errors, 0, returns=c_void_p), call(errors, 1, returns=c_size_t)).decode()


def main() -> None:
    dxc = ctypes.CDLL(sys.argv[1])
    errors = {path.name: errors_in(dxc, path) for path in sorted(Path(sys.argv[2]).glob("*.hlsl"))}
    if not errors.pop("faulty.main.cs_6_0.hlsl"):
        sys.exit("DXC accepted the faulty shader.")
    if not errors or any(errors.values()):
        sys.exit("\n".join(filter(None, errors.values())) or "There were no shaders to compile.")
    print(f"DXC compiled {len(errors)} entry points.")


if __name__ == "__main__":
    main()
