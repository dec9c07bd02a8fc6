"""Functions that are compiled at run time, each with a new name, and then dropped."""

import sys

import framemeter as fm

JOB_COUNT = int(sys.argv[1])

fm.frame()
for number in range(1, JOB_COUNT + 1):
    source = f"def rule{number}():\n  with fm.zone('job'): fm.count('jobs')\nrule{number}()"
    exec(compile(source, f"<rule {number}>", "exec"), {"fm": fm})
    if number % 100 == 0:
        fm.frame()
print(JOB_COUNT)
