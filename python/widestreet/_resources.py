"""Importing this module makes the threads and the cache heed threadpoolctl and joblib."""

import multiprocessing
import os

import threadpoolctl

from . import _native


class _Controller(threadpoolctl.LibController):
    user_api = internal_api = "widestreet"
    filename_prefixes = ("_native.",)
    check_symbols = ("PyInit__native",)

    def set_additional_attributes(self) -> None:
        # Other packages have modules of this name. A library without the symbols is passed over.
        if os.path.realpath(self.filepath) != os.path.realpath(_native.__file__):
            self.dynlib = None

    def get_num_threads(self) -> int:
        return _native.default_threads()

    def set_num_threads(self, num_threads: int) -> None:
        _native.limit_threads(max(num_threads, 1))

    def get_version(self) -> str:
        return _native.__version__


threadpoolctl.register(_Controller)
if multiprocessing.parent_process() is not None:
    _native.share_memory()
