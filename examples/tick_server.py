"""A headless pymunk server at 60 ticks per second, with metrics for Prometheus.

It needs pymunk and framemeter's `metrics` extra. Give it a few thousand balls to overload it.
"""

import argparse
import contextlib
import random

import pymunk

import framemeter as fm
from framemeter.budget import FixedStep, Scheduler, idle_gc, metrics

WIDTH = 800
RADIUS = 5


class World:
    """Balls fall through a funnel, and start again from the top."""

    def __init__(self):
        self.space = pymunk.Space()
        self.space.gravity = (0, -400)
        self.balls = []
        for top, bottom in ((0, WIDTH / 2 - 40), (WIDTH, WIDTH / 2 + 40)):
            self.space.add(pymunk.Segment(self.space.static_body, (top, 400), (bottom, 100), 8))

    def add_balls(self, count):
        """A scheduler task. It yields its progress, so the server keeps ticking meanwhile."""
        for added_count in range(1, count + 1):
            body = pymunk.Body(1, pymunk.moment_for_circle(1, 0, RADIUS))
            self.respawn_ball(body)
            self.space.add(body, pymunk.Circle(body, RADIUS))
            self.balls.append(body)
            yield added_count / count

    def respawn_ball(self, body):
        body.position = (random.uniform(20, WIDTH - 20), random.uniform(420, 900))
        body.velocity = (0, 0)

    def recycle_balls(self):
        for body in self.balls:
            if body.position.y < 0:
                self.respawn_ball(body)
                fm.count("balls_recycled")
        fm.gauge("balls", len(self.balls))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--balls", type=int, default=200)
    parser.add_argument(
        "--port", type=int, default=metrics.DEFAULT_PORT, help="0 selects a free port"
    )
    options = parser.parse_args()

    world = World()
    loop = FixedStep(rate=60)
    scheduler = Scheduler(box_ms=2)
    scheduler.submit(world.add_balls, options.balls)
    idle_gc.enable()

    def update(time):
        with loop.stats.physics():
            world.space.step(time.elapsed)
        world.recycle_balls()

    with metrics.serve(loop.stats, options.port) as server, contextlib.suppress(KeyboardInterrupt):
        print(f"http://{server.host}:{server.port}/metrics", flush=True)
        while True:
            loop.tick(update)
            scheduler.run()


if __name__ == "__main__":
    main()
