"""A new thread for each job."""

import sys
import threading

import framemeter as fm

JOB_COUNT = int(sys.argv[1])


def run_job():
    with fm.zone("job"):
        fm.count("jobs")


fm.frame()
for _ in range(JOB_COUNT // 10):
    workers = [threading.Thread(target=run_job) for _ in range(10)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    fm.frame()
print(JOB_COUNT)
