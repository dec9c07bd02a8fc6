"""Many threads that record at once."""

import sys
import threading

import framemeter as fm

THREAD_COUNT, JOB_COUNT = 64, int(sys.argv[1])


def run_job():
    with fm.zone("job"):
        fm.count("jobs")


def run_jobs():
    for _ in range(JOB_COUNT):
        run_job()


fm.frame()
workers = [threading.Thread(target=run_jobs) for _ in range(THREAD_COUNT)]
for worker in workers:
    worker.start()
    fm.frame()
for worker in workers:
    worker.join()
fm.frame()
print(THREAD_COUNT * JOB_COUNT)
