"""Write the files in tests/data/formats/numpy with NumPy itself. Usage: write_fixtures.py FOLDER"""

import os
import pickle
import sys

import numpy as np

os.chdir(sys.argv[1])
table = np.array([[1.5, -2, 3], [4, 5, 6.25]], dtype="<f4")
for version in (1, 2, 3):
    with open(f"version{version}.npy", "wb") as file:
        np.lib.format.write_array(file, table, (version, 0))
np.save("big-endian.npy", table.astype(">f4"))
np.save("column-major.npy", np.asfortranarray(table))
np.save("half.npy", table.astype("f2"))
np.save("big-endian-complex.npy", np.array([1 + 2j, -3.5j], dtype=">c8"))
np.save("scalar.npy", np.int64(-7))
np.save("empty.npy", np.zeros((0, 3), dtype="u1"))
np.save("flags.npy", np.array([True, False]))
np.save("huge-integers.npy", np.array([2**64 - 1, 0], dtype="u8"))
rows = [(1, (0.5, 1.5)), (2, (2.5, 3.5))]
np.save("records.npy", np.array(rows, dtype=[("id", "u1"), ("v", "<f8", (2,))]))
np.save("aligned-records.npy", np.array(rows, dtype=np.dtype([("id", "u1"), ("v", ">f8", (2,))], align=True)))
np.save("greek-fields.npy", np.array([(1, 2)], dtype=[("α", "i2"), ("β", "i2")]))
np.savez("plain.npz", table)
np.savez_compressed("compressed.npz", table=table, steps=np.arange(3, dtype="i4"))

np.save("objects.npy", np.array([{}, None], dtype=object))
np.save("strings.npy", np.array(["a", "bc"]))
np.save("dates.npy", np.array(["2020-01-01"], dtype="M8[D]"))
with open("pickle.npy", "wb") as file:
    pickle.dump([1.5], file)
