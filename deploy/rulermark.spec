# PyInstaller's recipe, run by bundle.py.
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

LICENSED = ("highdicom", "platformdirs", "starlette", "tifffile", "uvicorn", "XStatic-Leaflet")

analysis = Analysis(
    ["launch.py"],
    hiddenimports=collect_submodules("rulermark"),
    # The metadata holds each library's version and licence.
    datas=[
        *collect_data_files("rulermark"),
        *collect_data_files("highdicom"),
        *collect_data_files("xstatic.pkg.leaflet"),
        *copy_metadata("rulermark", recursive=True),
        *(item for name in LICENSED for item in copy_metadata(name, recursive=True)),
    ],
    excludes=["tkinter"],
    # Numba keys its cache on a kernel's source file. Without one, the key is the working folder.
    module_collection_mode={"rulermark_geometry": "py"},
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="rulermark")
COLLECT(program, analysis.binaries, analysis.datas, name="rulermark")
