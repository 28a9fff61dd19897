# RUN: %python %s
"""softmax-run reads .npy files as NumPy writes them, and names what is wrong with others."""

import io
import tempfile
import unittest
from pathlib import Path

import numpy as np
from identity import read, refuse
from numpy.testing import assert_array_equal

X = np.arange(6, dtype=np.float32).reshape(2, 3) / 4


def saved(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + data


def with_shape(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


class Npy(unittest.TestCase):
    def file(self, contents, name="x.npy"):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        Path(folder.name, name).write_bytes(contents)
        return str(Path(folder.name, name))

    def assert_reads(self, value, expected, element="f32", note=""):
        done = read(value, element, expected.ndim)
        assert_array_equal(done.outputs[0], expected)
        self.assertEqual(done.outputs[0].dtype, expected.dtype)
        self.assertEqual(done.outputs[0].shape, expected.shape)
        self.assertRegex(done.stderr, note or "^$")

    def test_every_type_comes_back(self):
        types = {"f16": "f2", "f32": "f4", "f64": "f8", "i1": "?", "i8": "i1", "i16": "i2"}
        for element, code in {**types, "i32": "i4", "i64": "i8", "index": "i8"}.items():
            x = (X * 7 - 3.5).astype(code)
            self.assert_reads(x, x, element)

    def test_versions_and_orders(self):
        for version in [(2, 0), (3, 0)]:
            self.assert_reads(self.file(saved(X, version)), X)
        self.assert_reads(X.astype(">f4"), X)
        cube = np.arange(3 * 70 * 101, dtype=np.float32).reshape(3, 70, 101)
        self.assert_reads(np.asfortranarray(cube, ">f8"), cube, note="float64 to f32")

    def test_headers_of_other_writers(self):
        python2 = "{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 3L), }\n"
        terse = '{"shape":(2,3,),"fortran_order":False,"descr":"=f4"}'
        for text in (python2, terse):
            self.assert_reads(self.file(with_header(text, X.tobytes())), X)

    def test_odd_names(self):
        for name in ("lr=0.1 é.npy", "2x3xf32=1", "logits"):
            self.assert_reads(self.file(saved(X), name), X)

    def test_rank_zero_and_empty(self):
        for x in (np.array(2.5, np.float32), np.zeros((0, 3), np.float32), X[0]):
            self.assert_reads(x, x)

    def test_floats_are_converted_with_a_note(self):
        self.assert_reads(X.astype(np.float16), X, note="note: .* converted from float16 to f32")
        self.assert_reads(X.astype(np.longdouble), X, note="float128 to f32")
        x = np.array([0.1, -1e9, np.nan, -np.inf, 6e-8])
        expected = np.float16([0.1, -np.inf, np.nan, -np.inf, 6e-8])
        self.assert_reads(x, expected, "f16", "float64 to f16; 1 value became infinite")

    def test_bf16(self):
        # The first is a tie, and the second just past one, which a detour through f32 would lose.
        x = np.array([1 + 2**-8, 1 + 2**-8 + 2**-40, -3])
        expected = np.float32([1, 1 + 2**-7, -3])
        self.assert_reads(x, expected, "bf16", "float64 to bf16")
        as_ml_dtypes_saves = (expected.view(np.uint32) >> 16).astype(np.uint16).view("V2")
        self.assert_reads(as_ml_dtypes_saves, expected, "bf16")
        self.assertIn("only a bf16 argument", refuse(as_ml_dtypes_saves, "f16", 1))

    def test_integers_are_converted_if_they_fit(self):
        self.assert_reads(np.array([1, -2]), np.float32([1, -2]), note="int64 to f32")
        self.assert_reads(np.array([-100, 7], ">i8"), np.int32([-100, 7]), "i32", "int64 to i32")
        self.assert_reads(np.uint64([2**63 - 1]), np.int64([2**63 - 1]), "i64", "uint64 to i64")
        self.assert_reads(np.array([0.0, 1.0]), np.array([False, True]), "i1", "float64 to i1")
        for x, element in [
            (np.array([2**31]), "i32"),
            (np.uint64([2**63]), "i64"),
            (np.uint8([200]), "i8"),
            (np.array([2]), "i1"),
            (np.array([257]), "bf16"),
            (np.array([1.5]), "i64"),
            (np.array([np.nan]), "i64"),
        ]:
            self.assertIn(f"does not fit {element}", refuse(x, element, 1))

    def test_other_arrays_are_refused(self):
        for x, cause in [
            (X.astype(object), "pickled"),
            (X.astype(np.complex64), "its type is '<c8'"),
            (X.astype("U3"), "its type is '<U3'"),
            (np.zeros((2, 3), [("a", "f4")]), "structured"),
            (X > 0, "holds booleans, but the argument is f32"),
            (X[0], r"it is 3xf32, but the argument is \?x\?xf32"),
            (np.zeros([1] * 9), "rank is 9, but the limit is 8"),
        ]:
            self.assertRegex(refuse(x), f"argument 1, .*input0.npy: .*{cause}")

    def test_other_files_are_refused(self):
        archive = io.BytesIO()
        np.savez(archive, x=X)
        whole = saved(X)
        for contents, cause in [
            (b"", "the file is empty"),
            (b"1,2,3\n4,5,6\n", "not a .npy file"),
            (archive.getvalue(), "zip archive"),
            (whole[:7], "ends inside its header"),
            (whole[:40], "ends inside its header"),
            (whole[:-1], "shorter than the 6 elements of float32"),
            (whole + whole, "several arrays"),
            (whole.replace(b"Y\x01", b"Y\x09"), "version 9.0"),
            (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "the limit is 65536"),
            (whole.replace(b"False", b"false"), "expected True or False"),
            (with_header("{'descr': '<f4'}"), "no 'fortran_order'"),
            (with_shape("(-2, 3)"), "expected a size"),
            (with_shape(f"({2**64}, 1)"), "expected a size"),
            (with_shape(f"({2**32}, {2**32})"), "limit of 2^40 elements"),
            (with_shape(f"({2**20}, {2**19})"), "cut off"),
        ]:
            self.assertIn(cause, refuse(self.file(contents)))


if __name__ == "__main__":
    unittest.main()
