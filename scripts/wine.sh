#!/usr/bin/env bash
# Runs a Windows program under Wine, in a scratch Windows below target/ and with a cleared environment.
# Usage: scripts/wine.sh PROGRAM [ARGUMENT...] | --stop
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)/target/wine
system=$root/prefix/drive_c/windows/system32

in_scratch() {
    env -i PATH=/usr/bin:/bin LANG=C.UTF-8 HOME="$root/home" TMPDIR="$root/tmp" WINEPREFIX="$root/prefix" WINEDEBUG=-all \
        WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' INSTA_WORKSPACE_ROOT="Z:${root%/target/wine}" INSTA_UPDATE=no "$@"
}

if [[ ! -f $system/bcryptprimitives.dll ]]; then
    mkdir -p "$root/home" "$root/tmp"
    in_scratch wine winecfg -v win10 >/dev/null 2>&1
    # Rust's standard library loads this, and Wine 8 lacks it.
    [[ -f $system/bcryptprimitives.dll ]] || x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 -o "$system/bcryptprimitives.dll" <<'C'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T count) { return SystemFunction036(bytes, count); }
C
    in_scratch wineserver -w
fi

if [[ $1 == --stop ]]; then
    in_scratch wineserver -k || true
else
    in_scratch wine "$@"
fi
