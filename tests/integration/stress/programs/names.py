"""A new zone name for each entity."""

import sys

import framemeter as fm

JOB_COUNT = int(sys.argv[1])

fm.frame()
for frame in range(JOB_COUNT // 1000):
    for entity in range(1000):
        with fm.zone("job"), fm.zone(f"entity {frame}.{entity}"):
            fm.count("jobs")
    fm.frame()
print(JOB_COUNT)
