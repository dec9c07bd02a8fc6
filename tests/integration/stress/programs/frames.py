"""Very many, very short frames."""

import sys

import framemeter as fm

JOB_COUNT = int(sys.argv[1])

fm.frame()
for _ in range(JOB_COUNT):
    with fm.zone("job"):
        fm.count("jobs")
    fm.frame()
print(JOB_COUNT)
