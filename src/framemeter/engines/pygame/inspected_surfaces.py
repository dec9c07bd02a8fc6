"""Tracks the identity and the changes of pygame's surfaces, and measures slow pixel formats.

Methods are called through `pygame.Surface`, since a subclass's methods are user code.
"""

import ctypes
import itertools
import weakref
from collections.abc import Hashable
from typing import Any

from framemeter.findings.repeated_calls.values import UnknownValueError
from framemeter.findings.sampling_scheduler import count_as_overhead
from framemeter.recorder.tracing.frames import main_series
from framemeter.recorder.tracing.state import read_ticks

MAX_TRACKED_OBJECTS = 8192
# A surface with more bytes than the first is hashed by a sample of about the second.
MAX_HASHED_BYTES = 8192
SAMPLED_BYTES = 251
BENCHMARK_SIDE_PIXELS = 80
BENCHMARK_BLITS = 3
MAX_BENCHMARKS = 64
# A format is slow if converting would save this fraction of a blit's time.
MIN_SAVED_FRACTION = 1 / 3


class TrackedObject:
    """A surface or a font. `serial_number` is never reused, unlike the object's id."""

    def __init__(self, instance: object, serial_number: int) -> None:
        self.reference = weakref.ref(instance)
        self.serial_number = serial_number
        self.first_frame = main_series.count
        self.write_count = 0
        self.hashed_frame = -1
        self.pixel_hash: int | None = None


class SurfaceTracker:
    def __init__(self, pygame: Any) -> None:
        self.pygame = pygame
        self.Surface = pygame.Surface
        self._vector_types = [getattr(pygame, name, None) for name in ("Color", "Vector2", "Rect")]
        self._objects: dict[int, TrackedObject] = {}
        self._serial_numbers = itertools.count()
        self._saved_fractions: dict[Hashable, float] = {}

    def is_surface(self, value: object) -> bool:
        return issubclass(type(value), self.Surface)

    def format_size(self, surface: Any) -> str:
        return "{}×{}".format(*self.Surface.get_size(surface))

    def track_object(self, instance: object) -> TrackedObject:
        tracked = self._objects.get(id(instance))
        if tracked is None or tracked.reference() is not instance:
            tracked = TrackedObject(instance, next(self._serial_numbers))
            self._objects[id(instance)] = tracked
        return tracked

    def remove_dead_objects(self) -> None:
        alive = {key: each for key, each in self._objects.items() if each.reference() is not None}
        self._objects = alive if len(alive) < MAX_TRACKED_OBJECTS else {}

    def record_write(self, surface: object) -> bool:
        """Return whether this is the first recorded write to `surface`."""
        if not self.is_surface(surface):
            return False
        try:
            tracked = self.track_object(self.Surface.get_abs_parent(surface))
        except self.pygame.error:
            return False  # the program's call is about to fail in the same way
        tracked.write_count += 1
        return tracked.write_count == 1

    def compute_key(self, value: Any) -> Hashable:
        """The fallback of `compute_value_key`. A surface that the program draws on has no key."""
        if any([type(value) is vector_type for vector_type in self._vector_types]):
            return tuple(value)
        if not self.is_surface(value):
            raise UnknownValueError
        surface_type = self.Surface
        try:
            parent = surface_type.get_abs_parent(value)
            tracked = self.track_object(parent)
            if tracked.write_count or surface_type.get_locked(parent):
                raise UnknownValueError
            if tracked.hashed_frame != main_series.count:
                tracked.hashed_frame, tracked.pixel_hash = (
                    main_series.count,
                    self._hash_pixels(parent),
                )
            area = surface_type.get_abs_offset(value), surface_type.get_size(value)
            transparency = surface_type.get_alpha(value), surface_type.get_colorkey(value)
        except self.pygame.error:
            raise UnknownValueError from None  # a closed display, or an OpenGL display
        return tracked.serial_number, tracked.pixel_hash, area, transparency

    def estimate_saved_fraction(self, source: Any, target: Any) -> float:
        """Return the fraction of a blit's time that converting `source` would save, or 0."""
        surface_type = self.Surface
        masks, target_masks = surface_type.get_masks(source), surface_type.get_masks(target)
        bit_count = surface_type.get_bitsize(source)
        if masks[:3] == target_masks[:3] and bit_count == surface_type.get_bitsize(target):
            return 0
        width, height = surface_type.get_size(source)
        size = min(width, BENCHMARK_SIDE_PIXELS), min(height, BENCHMARK_SIDE_PIXELS)
        has_colorkey = surface_type.get_colorkey(source) is not None
        is_opaque = surface_type.get_alpha(source) in (None, 255)
        size_class = (size[0] * size[1]).bit_length()
        key = masks, bit_count, target_masks, has_colorkey, is_opaque, size_class
        fractions = self._saved_fractions
        if key not in fractions:
            if len(fractions) >= MAX_BENCHMARKS or type(source) is not surface_type:
                return 0
            if not all(size) or surface_type.get_flags(source) & self.pygame.RLEACCEL:
                return 0
            try:
                with count_as_overhead():
                    fractions[key] = self._benchmark_conversion(source, target, size)
            except self.pygame.error, ValueError:
                fractions[key] = 0  # there is no display format to convert to
        return fractions[key] if fractions[key] >= MIN_SAVED_FRACTION else 0

    def _hash_pixels(self, surface: Any) -> int | None:
        """Detects writes that no call shows, such as through a buffer that the surface shares."""
        if self.Surface.get_flags(surface) & self.pygame.RLEACCEL:
            return None  # reading the pixels would decode them
        if not all(self.Surface.get_size(surface)):
            return None
        pixels = self._view_pixels(surface)
        step = 1 if pixels.nbytes <= MAX_HASHED_BYTES else pixels.nbytes // SAMPLED_BYTES | 1
        return hash(pixels[::step].tobytes())

    def _view_pixels(self, surface: Any) -> memoryview:
        """`get_buffer` would lock the surface, and another thread's blit of it would then fail."""
        surface_type = self.Surface
        address = surface_type._pixels_address.__get__(surface)
        # SDL frees the window's pixels when the window is resized, though the surface remains.
        if not address or surface_type.get_abs_parent(surface) is self.pygame.display.get_surface():
            raise UnknownValueError
        width, height = surface_type.get_size(surface)
        byte_count = (height - 1) * surface_type.get_pitch(surface)
        byte_count += width * surface_type.get_bytesize(surface)
        return memoryview((ctypes.c_char * byte_count).from_address(address)).cast("B")

    def _copy_sample(self, source: Any, size: tuple[int, int]) -> Any:
        """Copy rows along the diagonal of `source`, in its format. A transform would lock it."""
        if source.get_bytesize() == 1:
            sample = self.Surface(size, 0, 8)
            sample.set_palette(source.get_palette())
        else:
            flags = source.get_flags() & self.pygame.SRCALPHA
            sample = self.Surface(size, flags, source.get_bitsize(), source.get_masks())
        sample.set_colorkey(source.get_colorkey())
        sample.set_alpha(source.get_alpha())
        source_pixels, sample_pixels = self._view_pixels(source), self._view_pixels(sample)
        width, height = source.get_size()
        row_bytes = size[0] * sample.get_bytesize()
        for row in range(size[1]):
            x, y = row * (width - size[0]) // size[1], row * height // size[1]
            start = y * source.get_pitch() + x * sample.get_bytesize()
            offset = row * sample.get_pitch()
            sample_pixels[offset : offset + row_bytes] = source_pixels[start : start + row_bytes]
        return sample

    def _benchmark_conversion(self, source: Any, target: Any, size: tuple[int, int]) -> float:
        """`source` is a plain `Surface`, but `target` may be an instance of a subclass."""
        sample = self._copy_sample(source, size)
        converted = sample.convert_alpha() if source.get_masks()[3] else sample.convert()
        canvas = self.Surface(size, self.Surface.get_flags(target) & self.pygame.SRCALPHA, target)

        def time_fastest_blit(surface: Any) -> int:
            elapsed_ticks = []
            for _ in range(BENCHMARK_BLITS):
                start_tick = read_ticks()
                canvas.blit(surface, (0, 0))
                elapsed_ticks.append(read_ticks() - start_tick)
            return max(min(elapsed_ticks), 1)

        return 1 - time_fastest_blit(converted) / time_fastest_blit(sample)
